add_library(mock_vendor MODULE mock_vendor.c ../layer/mock_driver.c)
target_include_directories(mock_vendor PRIVATE ../layer)
target_link_libraries(mock_vendor PRIVATE Threads::Threads)
file(GENERATE OUTPUT mock_vendor.json CONTENT
  [[{"file_format_version": "1.0.0", "ICD": {"library_path": "$<TARGET_FILE:mock_vendor>", "api_version": "1.3.0"}}]])

find_library(VULKAN_LIBRARY vulkan REQUIRED)
add_executable(ray_game ray_game.c)
target_link_libraries(ray_game PRIVATE vkrefit_record ${VULKAN_LIBRARY})

foreach(name workers mesa)
  vkrefit_add_command_test(drivers_${name} bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:vkrefit>
    ${PROJECT_BINARY_DIR})
endforeach()
