# Programs that ask Mesa's drivers what they make of a shader. Run them with the with-driver script that
# scripts/setup-mesa writes.
find_library(VULKAN_LIBRARY vulkan REQUIRED)
add_executable(driver-stats driver_stats.c tool.c)
add_executable(driver-binary driver_binary.c radv_binary.c turnip_binary.c tool.c)
add_executable(ir3-oracle ir3_oracle.c tool.c)
target_link_libraries(driver-stats PRIVATE vkrefit_drivers ${VULKAN_LIBRARY})
target_link_libraries(driver-binary PRIVATE vkrefit_drivers ${VULKAN_LIBRARY})
target_link_libraries(ir3-oracle PRIVATE vkrefit_drivers ${VULKAN_LIBRARY})
