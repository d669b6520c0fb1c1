file(GLOB sources CONFIGURE_DEPENDS *.c util/*.c ir/*.c spirv/*.c opt/*.c opt/*/*.c
  backend/*.c backend/*/*.c amd/*.c adreno/*.c)
add_library(vkrefit_compiler STATIC ${sources})
set_target_properties(vkrefit_compiler PROPERTIES OUTPUT_NAME vkrefit)
target_include_directories(vkrefit_compiler PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(vkrefit_compiler PUBLIC spirv_tools m)

file(GLOB generators CONFIGURE_DEPENDS */generate.cmake)
foreach(generator ${generators})
  include(${generator})
endforeach()
