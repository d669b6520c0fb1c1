extends Node3D


func place(node: Node3D, where: Vector3) -> Node3D:
	node.position = where
	add_child(node)
	return node


func place_mesh(mesh: Mesh, material: Material, where: Vector3) -> void:
	var instance = place(MeshInstance3D.new(), where)
	instance.mesh = mesh
	instance.material_override = material


func _ready() -> void:
	var camera = place(Camera3D.new(), Vector3(0, 1, 3))
	camera.environment = Environment.new()
	camera.environment.glow_enabled = true
	var sun = place(DirectionalLight3D.new(), Vector3.ZERO)
	sun.rotation = Vector3(-1, 0.5, 0)
	sun.shadow_enabled = true
	place(OmniLight3D.new(), Vector3(1, 1.5, 1)).light_color = Color.RED

	var metal = StandardMaterial3D.new()
	metal.metallic = 0.7
	metal.roughness = 0.3
	place_mesh(SphereMesh.new(), metal, Vector3(-0.7, 0.6, 0))
	var ripples = ShaderMaterial.new()
	ripples.shader = load("res://ripples.gdshader")
	var ground = PlaneMesh.new()
	ground.size = Vector2(6, 6)
	place_mesh(ground, ripples, Vector3.ZERO)
	if OS.has_environment("LAVA"):
		var lava = ShaderMaterial.new()
		lava.shader = load("res://lava.gdshader")
		place_mesh(SphereMesh.new(), lava, Vector3(0.6, 0.8, 1.2))

	for frame in 8:
		await RenderingServer.frame_post_draw
	get_viewport().get_texture().get_image().save_png(OS.get_environment("FRAME"))
	if OS.has_environment("TIMED_FRAMES"):
		await time_frames(int(OS.get_environment("TIMED_FRAMES")))
	get_tree().quit()


func time_frames(count: int) -> void:
	var times = []
	for frame in count:
		var start = Time.get_ticks_usec()
		await RenderingServer.frame_post_draw
		times.append(Time.get_ticks_usec() - start)
	times.sort()
	print("Median frame: %.1f ms" % (times[count / 2] / 1000.0))
