// The flags of the commands that apply a progression rule.
#pragma once

#include "host/cli/command.hpp"

namespace nadir {

inline Flags rule_flags() {
  return {{"--rule", "progression.rule", "NAME",
           "imwg, recist, psa, mmr or custom; or imwg-serum, -urine, -light-chains"},
          {"--dating", "progression.dating", "NAME",
           "Date progression at its confirmation, or at the first high value"}};
}

inline Flags horizon_flags() {
  return {{"--cycle", "relapse.cycle", "DAYS", "The length of a cycle"},
          {"--horizon", "relapse.horizon", "CYCLES", "How far ahead to forecast"}};
}

}  // namespace nadir
