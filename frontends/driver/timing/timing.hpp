// From a run's recording to its timeline, and to the files that show it.
#pragma once

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// Gives the report its replay and its timeline.
void time_run(models::Replay replay, traces::Report& report);
/// Gives it the text of the files that its ops stand in, beside those that it has.
void read_sources(traces::Report& report);
/// The buffers of these arguments, on every rank. Throws a sim::Error for a name that is no buffer's.
std::set<int> buffers_named(const std::vector<std::string>& names, const Arguments& arguments, const sim::Location& at);
/// By the file's extension: a VCD, a page or else a Perfetto trace. The report must outlive the writer.
Writer timeline_writer(const std::filesystem::path& path, const traces::Report& report);

}  // namespace ptosim::driver
