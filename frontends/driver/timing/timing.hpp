// Times a run's recording, and writes the files that show its timeline.
#pragma once

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// Runs the timing model, and gives the report the replay and its timeline.
void time_run(models::Replay replay, traces::Report& report);
/// Adds to the report the text of every source file that has a recorded op.
void read_sources(traces::Report& report);
/// Returns the buffers of the named arguments, on every rank. Throws a sim::Error for a name that is no buffer's.
std::set<int> buffers_named(const std::vector<std::string>& names, const Arguments& arguments, const sim::Location& at);
/// Returns the writer that the file's extension asks for: a VCD, a report page or else a Perfetto trace. The report
/// must outlive the writer.
Writer timeline_writer(const std::filesystem::path& path, const traces::Report& report);

}  // namespace ptosim::driver
