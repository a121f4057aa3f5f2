// Reads and writes case.json, which describes a launch, its inputs and what it should produce.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "frontends/driver/io/request.hpp"
#include "traces/report.hpp"

namespace ptosim::driver {

inline constexpr int kCaseSchema = 1;

/// What a case or the command line says about one argument.
struct GivenArgument {
  std::string name;
  sim::Location location;
  std::optional<isa::DType> dtype;
  std::optional<int64_t> count;
  std::optional<std::filesystem::path> file;
  std::optional<std::string> fill;   // For a buffer.
  std::optional<std::string> value;  // For a scalar.
  const Array* array = nullptr;
};

/// One output that a case expects: the buffer, the file of its golden and the tolerance.
struct Expectation {
  std::string name;
  sim::Location location;
  std::filesystem::path file;
  traces::Tolerance tolerance;
  // A file with a byte for each element, which is nonzero if the element is skipped.
  std::optional<std::filesystem::path> dont_care;
  std::optional<std::string> actual;  // The file in which a board leaves the buffer, if not NAME.bin.
  std::vector<int64_t> shape;         // Used only to print coordinates.
};

/// The contents of a case file. Its paths are relative to the working directory.
struct Case {
  std::filesystem::path kernel;
  sim::Location kernel_location;
  std::optional<int> part;
  std::vector<std::string> entries;
  std::optional<isa::Arch> arch;
  std::optional<int> block_dim;
  std::optional<int> ranks;
  std::optional<sim::SyncMode> sync;
  std::vector<GivenArgument> arguments;
  std::vector<Expectation> expectations;
  std::vector<std::string> compiler_flags;
  std::optional<KernelKind> kind;
  std::optional<std::string> chip;  // A name or a path.
  sim::Location chip_location;
};

/// These two read a case from a file and from text. They throw a located sim::Error if it is not valid.
Case load_case(const std::string& path);
Case read_case(std::string text, const std::string& path);

/// Returns the JSON of a case that will lie in `folder`. `notes` holds a note for each argument, and then one for each
/// expectation.
std::string case_text(const Case& launch, const std::filesystem::path& folder, const std::vector<std::string>& notes);

/// Returns the case's compiler flags, followed by the request's.
std::vector<std::string> compiler_flags_of(const Case& launch, const Request& request);

/// Returns the kernel, the chip and the data files that a case names, as far as its text can be read. The case need not
/// be valid. Without `text`, it is read from its path.
std::vector<std::filesystem::path> files_named_by(const std::filesystem::path& path,
                                                  const std::optional<std::string>& text = {});

/// Whether a JSON file met in a directory is meant as a case, valid or not.
bool looks_like_case(const std::filesystem::path& path);

}  // namespace ptosim::driver
