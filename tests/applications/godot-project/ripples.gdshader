shader_type spatial;

void fragment() {
	float height = 0.0;
	for (int i = 1; i < 6; i++)
		height += sin(UV.x * float(i * 9)) * cos(UV.y * float(i * 7)) / float(i);
	ALBEDO = vec3(0.5 + 0.4 * height, 0.4, 0.2);
}
