// Tells the FileGuard of the files that a request names, before any of them is read or written.
#pragma once

#include "frontends/driver/io/request.hpp"

namespace ptosim::driver {

/// Adds the chip description and the baseline.
void add_inputs_of_options(const LaunchOptions& options);
/// Adds the chip description, the baseline and the data files of the arguments.
void add_inputs_of_options(const Request& request);
/// Adds a kernel, or a case and every file that it names. `text` stands in for the file, if it is given.
void add_inputs_of_kernel(const std::string& path, const std::optional<std::string>& text = {});
/// Adds a file that a C++ kernel includes. It is the callback for cpp::BuildOptions::on_read.
void add_included_file(const std::string& path);
/// Adds the traces, the report page and the repaired kernel.
void add_outputs_of_options(const Request& request);

/// Adds the request's inputs and outputs, and refuses a folder for --out or --dump that cannot be written. Throws a
/// sim::Error.
void add_files_of(const Request& request);

}  // namespace ptosim::driver
