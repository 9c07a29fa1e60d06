# Compiles configs/default and configs/published into the library, so that the commented files are
# the only statement of each default and the program needs no file beside it.
foreach(preset default published)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/${preset}/*.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(${preset}_texts "")
  foreach(file IN LISTS files)
    file(READ ${file} text)
    string(APPEND ${preset}_texts "R\"toml(${text})toml\",")
  endforeach()
endforeach()
set(NADIR_PRESETS_SOURCE ${PROJECT_BINARY_DIR}/generated/built_in.cpp)
file(CONFIGURE OUTPUT ${NADIR_PRESETS_SOURCE} @ONLY CONTENT [[
#include "host/core/built_in.hpp"
std::string_view nadir::version() { return "@PROJECT_VERSION@"; }
std::vector<std::string_view> nadir::default_preset() { return {@default_texts@}; }
std::vector<std::string_view> nadir::published_preset() { return {@published_texts@}; }
]])
