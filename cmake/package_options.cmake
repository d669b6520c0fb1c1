# Read by cpack once for each kind of package. The two differ in how a manifest names the library.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(CPACK_SET_DESTDIR ON)
  set(CPACK_INSTALL_PREFIX /usr)
  unset(ENV{VKREFIT_RELOCATABLE})
else()
  set(CPACK_SET_DESTDIR OFF)
  set(ENV{VKREFIT_RELOCATABLE} ON)
endif()
