#include "traces/timeline/html_report.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "page.hpp"
#include "traces/timeline/page_data.hpp"

namespace ptosim::traces {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>ptosim</title>
)";

}  // namespace

void write_html(std::ostream& out, const Report& report) {
  // The user's text is only ever inside this JSON, where it cannot end the element, and the script shows it as text.
  const std::string data = boost::replace_all_copy(to_text(page_data(report)), "<", "\\u003c");
  out << kHead << "<style>\n"
      << kPageStyle << "</style>\n</head>\n<body>\n"
      << kPageBody << "<script type=\"application/json\" id=\"data\">" << data
      << "</script>\n<script>\n\"use strict\";\n"
      << kPageScript << "</script>\n</body>\n</html>\n";
}

void write_html_without_run(std::ostream& out) {
  out << kHead << "</head>\n<body>\n<h1>No report</h1>\n"
      << "<p>The last run failed, was stopped, or is still going on. Its messages tell which.</p>\n</body>\n</html>\n";
}

}  // namespace ptosim::traces
