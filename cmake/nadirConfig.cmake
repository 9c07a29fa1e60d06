# What find_package(nadir) reads. It gives the static library nadir::nadir.
include(CMakeFindDependencyMacro)
find_dependency(OpenMP COMPONENTS CXX)
find_dependency(Eigen3 NO_MODULE)
find_dependency(fmt)
find_dependency(nlohmann_json)
find_dependency(pugixml)
find_dependency(tomlplusplus)
include(${CMAKE_CURRENT_LIST_DIR}/nadirTargets.cmake)
