// What a request names: a kernel, or a case and its kernel, in a file or as text.
#pragma once

#include "frontends/driver/io/case_file.hpp"

namespace ptosim::driver {

struct Source {
  Case launch;  // For a bare kernel, one that says nothing else.
  std::string text;
  int first_line = 1;  // Of the text, which may be only a part of the file.
  bool is_cpp = false;
  bool is_file = true;
};

bool is_case(const Request& request);
/// Throws a located sim::Error.
Source load_source(const Request& request);

}  // namespace ptosim::driver
