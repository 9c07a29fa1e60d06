// Small workbooks and SAS files, made for tests.
#pragma once

#include <minizip/zip.h>
#include <readstat.h>

#include <map>

#include "tests/data/reading.hpp"

namespace nadir::testing {

using WorkbookParts = std::map<std::string, std::string>;

/// Styles 1 to 3 are a date, the format 000 and a percentage. The first sheet holds only a remark.
inline WorkbookParts sample_workbook() {
  return {
      {"xl/workbook.xml",
       R"(<workbook><workbookPr date1904="0"/><sheets><sheet name="About" r:id="a"/><sheet name="Data" r:id="b"/></sheets></workbook>)"},
      {"xl/_rels/workbook.xml.rels",
       R"(<Relationships><Relationship Id="a" Target="about.xml"/><Relationship Id="b" Target="/xl/data.xml"/></Relationships>)"},
      {"xl/sharedStrings.xml",
       "<sst><si><t>patient</t></si><si><r><t>st</t></r><r><t>art</t></r></si><si><t>date</t></"
       "si><si><t>value</t></si></sst>"},
      {"xl/styles.xml",
       R"(<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/><numFmt numFmtId="165" formatCode="[Red]0.0%&quot; daily&quot;"/></numFmts>)"
       R"(<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>)"},
      {"xl/about.xml",
       R"(<worksheet><sheetData><row><c t="str"><v>Made up</v></c></row><row><c><v>1</v></c></row></sheetData></worksheet>)"},
      {"xl/data.xml",
       R"(<x:worksheet><x:sheetData><x:row r="3"><x:c t="s"><x:v>0</x:v></x:c><x:c t="s"><x:v>1</x:v></x:c>)"
       R"(<x:c t="s"><x:v>2</x:v></x:c><x:c r="E3" t="s"><x:v>3</x:v></x:c></x:row>)"
       R"(<x:row><x:c s="2"><x:v>7</x:v></x:c><x:c s="1"><x:v>44197</x:v></x:c><x:c s="1"><x:v>44198.5</x:v></x:c>)"
       R"(<x:c r="E4" s="3"><x:v>0.01234</x:v></x:c></x:row><x:row><x:c r="C5" s="1"><x:v>44228</x:v></x:c>)"
       R"(<x:c r="E5" t="inlineStr"><x:is><x:t>&lt;0,1 %</x:t></x:is></x:c></x:row></x:sheetData>)"
       R"(<x:mergeCells><x:mergeCell ref="A4:A5"/></x:mergeCells></x:worksheet>)"}};
}

inline std::string zipped(const WorkbookParts& parts) {
  const Scratch scratch;
  zipFile zip = zipOpen((scratch / "book.xlsx").c_str(), APPEND_STATUS_CREATE);
  for (const auto& [name, text] : parts) {
    zipOpenNewFileInZip(zip, name.c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED, 1);
    zipWriteInFileInZip(zip, text.data(), static_cast<unsigned>(text.size()));
    zipCloseFileInZip(zip);
  }
  zipClose(zip, nullptr);
  return read_file(scratch / "book.xlsx");
}

/// One patient who starts on 1 January 1961, with results 1.234 on the next day and then none.
inline std::string sample_sas_file(decltype(readstat_begin_writing_xport)* begin) {
  std::string bytes;
  readstat_writer_t* writer = readstat_writer_init();
  readstat_set_data_writer(writer, [](const void* data, std::size_t size, void* out) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(data), size);
    return static_cast<ssize_t>(size);
  });
  const auto* id = readstat_add_variable(writer, "USUBJID", READSTAT_TYPE_STRING, 8);
  auto* start = readstat_add_variable(writer, "START", READSTAT_TYPE_DOUBLE, 8);
  auto* date = readstat_add_variable(writer, "ADTM", READSTAT_TYPE_DOUBLE, 8);
  const auto* value = readstat_add_variable(writer, "AVAL", READSTAT_TYPE_DOUBLE, 8);
  readstat_variable_set_format(start, "DATE9.");
  readstat_variable_set_format(date, "DATETIME20.");
  begin(writer, &bytes, 2);
  for (const int day : {367, 368}) {
    readstat_begin_row(writer);
    readstat_insert_string_value(writer, id, "007");
    readstat_insert_double_value(writer, start, 366);
    readstat_insert_double_value(writer, date, day * 86400.0 + 3600);
    day == 367 ? readstat_insert_double_value(writer, value, 1.234)
               : readstat_insert_missing_value(writer, value);
    readstat_end_row(writer);
  }
  readstat_end_writing(writer);
  readstat_writer_free(writer);
  return bytes;
}

}  // namespace nadir::testing
