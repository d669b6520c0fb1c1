find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/pinned.cmake)

# Static, because the layer must not depend on libraries of which a game may ship an older copy.
function(vkrefit_import name header library)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY lib${library}.a REQUIRED)
  add_library(${name} STATIC IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

vkrefit_import(yajl yajl/yajl_parse.h yajl_s)
vkrefit_import(zlib zlib.h z)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
include_directories(SYSTEM ${XXHASH_INCLUDE_DIR})
add_compile_definitions(XXH_INLINE_ALL)

# SPIRV-Tools and the two sets of headers must know the same extensions, so all are the system's or all are pinned.
set(oldest_vulkan 1.4.363)
set(oldest_spirv_tools 2026.4)
find_package(VulkanHeaders ${oldest_vulkan} CONFIG QUIET)
find_package(PkgConfig QUIET)
if(VulkanHeaders_FOUND AND PkgConfig_FOUND AND NOT CMAKE_CROSSCOMPILING)
  pkg_check_modules(system_spirv QUIET SPIRV-Tools>=${oldest_spirv_tools} SPIRV-Headers)
  find_library(system_spirv_tools libSPIRV-Tools.a HINTS ${system_spirv_SPIRV-Tools_LIBDIR} NO_CACHE)
endif()
if(system_spirv_FOUND AND system_spirv_tools)
  set(SPIRV_TOOLS_LIBRARY ${system_spirv_tools})
  set(SPIRV_TOOLS_INCLUDE_DIR ${system_spirv_SPIRV-Tools_INCLUDEDIR})
  set(SPIRV_HEADERS_INCLUDE_DIR ${system_spirv_SPIRV-Headers_INCLUDEDIR})
  get_target_property(VULKAN_INCLUDE_DIR Vulkan::Headers INTERFACE_INCLUDE_DIRECTORIES)
else()
  set(pinned ${PROJECT_BINARY_DIR}/pinned)
  vkrefit_fetch_khronos(${pinned})
  set(SPIRV_TOOLS_LIBRARY ${pinned}/lib/libSPIRV-Tools.a)
  set(SPIRV_TOOLS_INCLUDE_DIR ${pinned}/include)
  set(SPIRV_HEADERS_INCLUDE_DIR ${pinned}/include)
  set(VULKAN_INCLUDE_DIR ${pinned}/include)
  if(VKREFIT_DEBIAN_ARCHITECTURE STREQUAL "i386")
    # A newer assembler marks `push f@GOT` as relaxable, and GNU ld 2.40 then makes a jump of it.
    add_link_options(-fuse-ld=gold)
  endif()
endif()
include_directories(BEFORE SYSTEM ${SPIRV_TOOLS_INCLUDE_DIR} ${SPIRV_HEADERS_INCLUDE_DIR} ${VULKAN_INCLUDE_DIR})

# The HTML report holds a part of jsdiff. Versions before 8 have no libesm.
find_path(VKREFIT_JSDIFF libesm/diff/array.js DOC "The folder of jsdiff 8 or later, which npm calls diff"
  PATHS ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/nodejs/diff lib/node_modules/diff NO_CMAKE_FIND_ROOT_PATH)
set(JSDIFF_DIR ${VKREFIT_JSDIFF})
if(NOT JSDIFF_DIR)
  vkrefit_fetch_jsdiff(${PROJECT_BINARY_DIR}/jsdiff)
  set(JSDIFF_DIR ${PROJECT_BINARY_DIR}/jsdiff/usr/share/nodejs/diff)
endif()
find_file(JSDIFF_LICENCE NAMES LICENSE copyright PATHS ${JSDIFF_DIR} ${JSDIFF_DIR}/../../doc/node-diff
  NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE REQUIRED)
