// The library call behind the command line, Python and the tests: a request goes in, and a report comes out.
#pragma once

#include <vector>

#include "frontends/driver/io/request.hpp"

namespace ptosim::traces {
struct Report;
}  // namespace ptosim::traces

namespace ptosim::driver {

struct WrongBuffer;

/// Carries out a request for one launch. Bad input does not throw: it becomes a finding in the report.
traces::Report process(const Request& request);

/// Like process(), but returns a report for each part of a split file and, for `check`, for each kernel. There is
/// always at least one report.
std::vector<traces::Report> process_each(const Request& request);

/// Whether the request's kernel is C++, which runs as native code.
bool is_native(const Request& request);

/// Runs the launch of a case, and tells each wrong buffer which stores wrote its wrong elements. Throws a sim::Error if
/// the case does not run.
void blame_in_case(const std::string& path, const std::vector<WrongBuffer>& wrong_buffers);

}  // namespace ptosim::driver
