// Loads what a request names: a kernel, or a case and its kernel, from a file or from text.
#pragma once

#include "frontends/driver/io/case_file.hpp"

namespace ptosim::driver {

/// The text of a kernel, and the case that describes its launch.
struct Source {
  Case launch;  // For a bare kernel, a case that only names the kernel.
  std::string text;
  int first_line = 1;  // The line of the file at which `text` starts, as it may be only a part of the file.
  bool is_cpp = false;
  bool is_file = true;
};

bool is_case(const Request& request);
/// Reads the request's kernel, and its case if it has one. Throws a located sim::Error.
Source load_source(const Request& request);

}  // namespace ptosim::driver
