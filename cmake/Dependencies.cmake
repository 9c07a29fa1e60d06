# Every third-party library, gathered in the interface target nadir_dependencies.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(tomlplusplus REQUIRED)
# Debian's xsimd package file asks for a library, xtl, that is not needed.
find_path(NADIR_XSIMD xsimd/xsimd.hpp REQUIRED)

# Static HDF5 starts faster than the shared build, which loads curl and its thirty libraries.
set(HDF5_USE_STATIC_LIBRARIES ON)
find_package(HDF5 REQUIRED COMPONENTS C HL)
set(linked ${HDF5_C_LIBRARY_hdf5_hl} ${HDF5_C_LIBRARY_hdf5})

# libcsv is LGPL, so it stays shared.
foreach(name libsz.a libaec.a libminizip.a libz.a csv readstat xgboost)
  string(MAKE_C_IDENTIFIER NADIR_LIBRARY_${name} variable)
  find_library(${variable} ${name} REQUIRED)
  list(APPEND linked ${${variable}})
endforeach()

add_library(nadir_dependencies INTERFACE)
target_include_directories(nadir_dependencies INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>)
target_include_directories(nadir_dependencies SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS} ${NADIR_XSIMD})
target_link_libraries(nadir_dependencies INTERFACE
  OpenMP::OpenMP_CXX Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json pugixml::pugixml
  tomlplusplus::tomlplusplus ${linked} ${CMAKE_DL_LIBS})
# Threads belong to the batch engine; Eigen's own would also change the order of sums.
target_compile_definitions(nadir_dependencies INTERFACE EIGEN_DONT_PARALLELIZE)
