find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

# Static, because the layer must not depend on libraries of which a game may ship an older copy.
function(vkrefit_import name header library)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY lib${library}.a REQUIRED)
  add_library(${name} STATIC IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

vkrefit_import(spirv_tools spirv-tools/libspirv.h SPIRV-Tools)
set_target_properties(spirv_tools PROPERTIES IMPORTED_LINK_INTERFACE_LANGUAGES CXX)
vkrefit_import(json_c json-c/json.h json-c)
vkrefit_import(zlib zlib.h z)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
find_path(SPIRV_HEADERS_INCLUDE_DIR spirv/unified1/spirv.core.grammar.json REQUIRED)
include_directories(SYSTEM ${XXHASH_INCLUDE_DIR} ${VULKAN_INCLUDE_DIR} ${SPIRV_HEADERS_INCLUDE_DIR})
add_compile_definitions(XXH_INLINE_ALL)
