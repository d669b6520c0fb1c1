find_library(VULKAN_LIBRARY vulkan REQUIRED)

vkrefit_add_test(profile main.c scene.c counts.c instrument.c blocks.c work.c early_tests.c ../layer/launch.c
  LIBRARIES vkrefit_record ${VULKAN_LIBRARY})
add_dependencies(test_profile VkLayer_refit vkrefit)
target_compile_definitions(test_profile PRIVATE BUILD_DATA_FOLDER="${PROJECT_BINARY_DIR}/share" MOCK_MANIFEST=""
  VKREFIT_COMMAND="$<TARGET_FILE:vkrefit>")
vkrefit_add_command_test(profile_on_recent_lavapipe ${CMAKE_CURRENT_SOURCE_DIR}/recent.sh $<TARGET_FILE:test_profile>)

add_executable(bench-profile bench.c scene.c)
target_link_libraries(bench-profile PRIVATE vkrefit_record ${VULKAN_LIBRARY} test_support)
add_dependencies(bench-profile VkLayer_refit)
target_compile_definitions(bench-profile PRIVATE BUILD_DATA_FOLDER="${PROJECT_BINARY_DIR}/share")
