// The usual names of columns. Where a table has several of one list, the earliest wins.
#pragma once

#include "host/data/table.hpp"

namespace nadir::column_names {

inline const Names patient{
    "patient", "patient_id", "USUBJID",     "subject",        "subject_id",     "SUBJID",
    "ID",      "patid",      "participant", "participant_id", "patient_number", "patient_no"};

/// VISITDY is not here: it is the planned day.
inline const Names time{
    "time",  "t",      "ADY",         "LBDY",      "TRDY",       "PCDY",  "ISDY",
    "day",   "days",   "study_day",   "time_days", "week",       "weeks", "time_weeks",
    "month", "months", "time_months", "years",     "time_years", "hours", "time_hours"};
inline const Names study_day{"ADY", "LBDY", "TRDY", "PCDY", "ISDY"};
inline const Names date{"date", "sample_date", "collection_date", "visit_date", "ADT",
                        "ADTM", "LBDTC",       "TRDTC",           "PCDTC",      "ISDTC"};
inline const Names start{"start_date", "treatment_start", "treatment_start_date",
                         "start",      "TRTSDT",          "TRTSDTM",
                         "RFXSTDTC",   "RFSTDTC"};
inline const Names time_unit{"time_unit", "time_units", "TIMEU"};

inline const Names value{"DV",       "value",  "AVAL",        "LBSTRESN", "TRSTRESN", "PCSTRESN",
                         "ISSTRESN", "result", "measurement", "LBSTRESC", "LBORRES"};
inline const Names censored{"censored", "CENS", "BLQ", "BQL", "BLOQ", "below_limit"};
/// A column of the signs "<" and ">" that go before the values.
inline const Names sign{"qualifier", "operator", "comparator", "modifier", "sign", "flag"};
inline const Names limit{"LLOQ",  "LOQ",    "LOD",    "detection_limit",
                         "ALLOQ", "LBLLOQ", "PCLLOQ", "ISLLOQ"};
inline const Names unit{"unit", "units", "value_unit", "result_unit", "AVALU"};

inline const Names marker{"marker",    "series",   "PARAMCD",   "LBTESTCD", "TRTESTCD",
                          "PCTESTCD",  "ISTESTCD", "biomarker", "analyte",  "test",
                          "parameter", "PARAM",    "LBTEST"};
/// Columns that split one marker into several series.
inline const Names part_of_marker{"LBSPEC", "PCSPEC",    "specimen", "TRLNKID",
                                  "lesion", "lesion_id", "TREVAL",   "TREVALID",
                                  "AEVAL",  "PARQUAL",   "reader",   "BASETYPE"};
/// ADaM's flag of the baseline, then SDTM's of the last value before exposure, then its older one.
inline const Names baseline{"ABLFL",  "LBLOBXFL", "TRLOBXFL", "PCLOBXFL", "ISLOBXFL",
                            "LBBLFL", "TRBLFL",   "PCBLFL",   "ISBLFL",   "baseline_flag"};
/// Only beside DV: elsewhere NAME may be the patient's.
inline const Names nonmem_marker{"NAME", "YTYPE", "DVID", "CMT"};

/// The name that the user gave, or else the usual ones.
inline Names named_or(const std::string& name, const Names& usual) {
  return name.empty() ? usual : Names{name};
}

}  // namespace nadir::column_names
