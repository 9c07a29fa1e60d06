#include "host/data/column_names.hpp"

#include <algorithm>

#include "host/data/cells.hpp"

namespace nadir {

bool names_an_outcome(const std::string& column) {
  const std::string name = lower_case(column);
  const std::string key = name_key(column);
  const std::string first_word = name.substr(0, name.find_first_of("_ ."));
  for (const std::string_view start :
       {"dth",         "eosstt",       "eotstt",      "dcsreas",    "dctreas",
        "dcdecod",     "dcreas",       "trtdur",      "lddth",      "cnsdt",
        "pfs",         "timeto",       "daysto",      "weeksto",    "monthsto",
        "followup",    "lastfollowup", "lastcontact", "lastvisit",  "bestresp",
        "bestoverall", "overallsurv",  "progression", "progressed", "vitalstatus"}) {
    if (key.starts_with(start)) return true;
  }
  return (key.ends_with("time") && key != "protime") || key.ends_with("event") ||
         (key.starts_with("comp") && key.ends_with("fl")) ||
         is_one_of(first_word, {"os", "pfs", "dfs", "efs", "rfs", "ttp", "death", "survival", "fu",
                                "bor", "ttnt", "dor"}) ||
         is_one_of(key, {"status",   "dead",      "died",     "censored", "cnsr",     "aval",
                         "avalu",    "evntdesc",  "param",    "paramcd",  "aseq",     "srcdom",
                         "srcvar",   "srcseq",    "disconfl", "dsraefl",  "efffl",    "cumdose",
                         "avgdd",    "visnumen",  "osmonths", "osdays",   "osstatus", "relapse",
                         "response", "responder", "outcome",  "alive",    "censor",   "nadir"});
}

bool names_an_id(const std::string& column) {
  const auto is_this = [&](std::string_view name) { return name_key(name) == name_key(column); };
  return name_key(column).empty() || is_this("STUDYID") || is_this("SITEID") ||
         is_this("Unnamed: 0") ||
         std::any_of(column_names::patient.begin(), column_names::patient.end(), is_this);
}

}  // namespace nadir
