add_library(test_simulator STATIC binary.c check.c compare.c formats.c kinds.c lavapipe.c main.c order.c pipelines.c reference.c
  reference_algebra.c reference_glsl.c reference_image.c reference_interface.c reference_lanes.c
  reference_memory.c reference_numbers.c reference_stages.c world.c)
target_link_libraries(test_simulator PUBLIC test_differential_support)
target_compile_definitions(test_simulator PRIVATE
  SIMULATOR_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" DRIVER_BINARY="$<TARGET_FILE:driver-binary>")
add_dependencies(test_simulator driver-binary)
