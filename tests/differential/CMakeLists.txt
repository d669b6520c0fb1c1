find_library(VULKAN_LIBRARY vulkan REQUIRED)

add_library(test_differential_support STATIC lavapipe.c random_shader.c)
target_link_libraries(test_differential_support PUBLIC test_support ${VULKAN_LIBRARY})

vkrefit_add_test(differential differential.c LIBRARIES test_differential_support)
