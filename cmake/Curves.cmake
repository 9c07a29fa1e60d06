# Makes two headers, and the entries that are repeated for each curve and each number of effects, from
# the registry of curves.
set(NADIR_ENTRIES ${PROJECT_SOURCE_DIR}/kernels/entries)

# Adds to the list `entries` a source that is `preamble` and then kernels/entries/repeated/`entry`.cpp.
function(nadir_repeat entries entry suffix preamble)
  set(source ${PROJECT_BINARY_DIR}/generated/${entry}_${suffix}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "${preamble}#include \"kernels/entries/repeated/${entry}.cpp\"  // NOLINT\n")
  list(APPEND ${entries} ${source})
  list(REMOVE_DUPLICATES ${entries})
  set(${entries} ${${entries}} PARENT_SCOPE)
endfunction()

block(PROPAGATE NADIR_SAMPLER_ENTRIES NADIR_CURVE_ENTRIES)
  set(registry ${PROJECT_SOURCE_DIR}/kernels/models/curves/registry.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${registry})
  file(STRINGS ${registry} lines REGEX "^[^#]")
  foreach(line IN LISTS lines)
    separate_arguments(line)
    list(POP_FRONT line header curve count)
    set(header "#include \"kernels/models/curves/${header}\"\n")
    set(effects "#define NADIR_EFFECTS ${count}\n")
    nadir_repeat(NADIR_SAMPLER_ENTRIES samplers ${count} "${effects}")
    nadir_repeat(NADIR_CURVE_ENTRIES dispatch ${count} "${effects}")
    nadir_repeat(NADIR_CURVE_ENTRIES curve ${curve} "${header}${effects}#define NADIR_CURVE ${curve}\n")
    string(APPEND headers "${header}")
    list(APPEND models "OneCurve<struct ${curve}, ${count}>")
  endforeach()
  list(JOIN models ", " models)
  file(CONFIGURE OUTPUT generated/curve_headers.hpp CONTENT "#pragma once\n${headers}")
  file(CONFIGURE OUTPUT generated/curve_list.hpp
       CONTENT "#pragma once\nnamespace nadir {\nusing CurveList = std::tuple<${models}>;\n}\n")
endblock()
