#include "frontends/driver/compare_command.hpp"

#include <algorithm>

#include "frontends/driver/compare/expectations.hpp"
#include "frontends/driver/driver.hpp"
#include "frontends/driver/failure.hpp"
#include "frontends/driver/io/existing_files.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/npy.hpp"
#include "frontends/driver/io/ranks.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;

/// A golden, and the file of results to compare with it.
struct Pair {
  std::string name;
  Expectation expectation;
  fs::path actual;
  int rank = 0;
  const GivenArgument* argument = nullptr;  // The buffer's entry in the case, if there is one.
};

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool names_a_case(const CompareRequest& request) { return extension_of(request.golden) == ".json"; }

/// Pairs each of the case's goldens with the file that a board or `ptosim run --out` leaves in the folder.
std::vector<Pair> pairs_in(const Case& launch, const fs::path& folder) {
  std::vector<Pair> pairs;
  const int ranks = launch.ranks.value_or(1);
  for (const Expectation& expectation : launch.expectations) {
    const GivenArgument* argument = nullptr;
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
      const std::string& name = launch.arguments[i].name;
      if (name == expectation.name || (argument == nullptr && positional_name(i) == expectation.name))
        argument = &launch.arguments[i];
    }
    for (int rank = 0; rank < ranks; ++rank) {
      const std::string place = ranks > 1 ? fmt::format("rank{}/", rank) : "";
      const std::string name =
          place + (argument != nullptr && !argument->name.empty() ? argument->name : expectation.name);
      const fs::path own = folder / (place + expectation.actual.value_or(""));
      pairs.push_back(
          {name, expectation, expectation.actual && is_there(own) ? own : folder / (name + ".bin"), rank, argument});
    }
  }
  return pairs;
}

Pair pair_of(const fs::path& golden, const fs::path& actual) {
  return {actual, {.location = {golden}, .file = golden}, actual};
}

/// Pairs the files of two folders by the naming rules of the PTOAS and pto-isa harnesses. If no name starts with
/// "golden", it pairs the files that have equal names.
std::vector<Pair> pairs_by_name(const fs::path& golden, const fs::path& actual) {
  constexpr std::string_view kPrefix = "golden";
  std::vector<Pair> goldens;
  std::vector<Pair> others;
  for (const fs::path& path : fs::directory_iterator(golden)) {
    const std::string name = path.filename();
    if (!is_data(path)) continue;
    if (!name.starts_with(kPrefix)) {
      others.push_back(pair_of(path, actual / name));
      continue;
    }
    const std::string rest = name.substr(kPrefix.size());
    const bool is_ptoas = rest.starts_with('_') && !is_there(actual / ("output" + rest));
    goldens.push_back(pair_of(path, actual / (is_ptoas ? rest.substr(1) : "output" + rest)));
  }
  std::vector<Pair> pairs = goldens.empty() ? others : goldens;
  std::ranges::sort(pairs, {}, &Pair::name);
  return pairs;
}

std::vector<Pair> find_pairs(const CompareRequest& request, const std::optional<Case>& launch) {
  const bool takes_all = is_folder(request.golden) || names_a_case(request);
  if (!is_there(request.golden) || !is_there(request.actual))
    throw bad_input({is_there(request.golden) ? request.actual : request.golden}, "there is no such file or directory");
  if (takes_all && !is_folder(request.actual))
    throw bad_input({request.actual}, "this must be a directory, as the golden is a directory or a case");
  if (!takes_all && is_folder(request.actual))
    throw bad_input({request.actual}, "this must be a file, as the golden is one");
  if (!launch)
    return takes_all ? pairs_by_name(request.golden, request.actual)
                     : std::vector{pair_of(request.golden, request.actual)};

  std::vector<Pair> pairs = pairs_in(*launch, request.actual);
  if (is_folder(request.golden) && request.case_file) {
    for (Pair& pair : pairs)
      pair.expectation.file =
          request.golden / pair.expectation.file.lexically_relative(request.case_file->parent_path());
  }
  if (takes_all) return pairs;
  for (const bool by_name : {false, request.case_file.has_value()}) {
    for (Pair& pair : pairs) {
      const fs::path file = path_for_rank(pair.expectation.file, pair.rank);
      if (by_name ? file.filename() != request.golden.filename() : !is_same_file(file, request.golden)) continue;
      pair.expectation.file = request.golden;
      pair.actual = request.actual;
      return {pair};
    }
  }
  if (request.case_file)
    throw bad_input({*request.case_file}, "the case has no golden named {}", request.golden.filename().string());
  return {pair_of(request.golden, request.actual)};
}

/// One of the two files of a pair.
struct Side {
  explicit Side(fs::path file) : path(std::move(file)) {
    refuse_archive(path, {path});
    if (is_npy(path)) header = read_npy_header(path, {path});
  }
  std::optional<isa::DType> dtype() const { return header ? header->dtype() : std::nullopt; }

  fs::path path;
  std::optional<NpyHeader> header;  // Absent for raw data.
};

isa::DType dtype_for(const Pair& pair, const CompareRequest& request, const Side& golden, const Side& actual) {
  const auto of_case = pair.argument != nullptr ? pair.argument->dtype : std::nullopt;
  const auto given = request.dtype ? request.dtype : of_case;
  const auto dtype = given ? given : golden.dtype() ? golden.dtype() : actual.dtype();
  if (!dtype) throw bad_input(pair.expectation.location, "the type of the elements is not known; give --dtype");
  // The case's type is not compared: IR integers have no sign, so a case may give either. Types that numpy lacks come
  // as raw bits.
  const auto expected = golden.header ? golden.dtype() : request.dtype;
  const auto found = actual.header ? actual.dtype() : request.dtype;
  if (numpy_has(*dtype) && expected && found && *expected != *found) {
    throw bad_input({actual.path}, "the types differ: this holds {}, but {} holds {}", name_of(*found),
                    golden.path.string(), name_of(*expected));
  }
  return *dtype;
}

/// Returns the two shapes if they differ. Only .npy files have shapes, and a flat one counts as having that of --shape.
std::optional<traces::Comparison::Shapes> differing_shapes(const Side& golden, const Side& actual,
                                                           const CompareRequest& request) {
  if (!golden.header || !actual.header) return std::nullopt;
  const auto shape_of = [&](const NpyHeader& header) {
    return header.shape.size() == 1 && !request.shape.empty() ? request.shape : header.shape;
  };
  if (shape_of(*golden.header) == shape_of(*actual.header)) return std::nullopt;
  return {{actual.header->shape, golden.header->shape}};
}

Expected expected_for(const Pair& pair, const CompareRequest& request, isa::DType dtype) {
  const bool has_count = pair.argument != nullptr && !request.dtype;
  Expected expected =
      load_expected(pair.expectation, dtype, has_count ? pair.argument->count : std::nullopt, pair.rank);
  traces::Tolerance& tolerance = expected.tolerance;
  // Any tolerance option replaces all of the case's bounds. Otherwise a tighter bound would have no effect.
  if (request.rtol || request.atol || request.ulp)
    tolerance = {request.rtol.value_or(0), request.atol.value_or(0), request.ulp.value_or(0)};
  if (request.shape.empty()) return expected;
  double count = 1;
  for (const int64_t extent : request.shape) count *= static_cast<double>(extent);
  if (count < static_cast<double>(expected.count()))
    throw bad_input({expected.file}, "it has {} elements, but --shape has room for {}", expected.count(), count);
  expected.shape = request.shape;
  return expected;
}

void compare_all(const CompareRequest& request, traces::Report& report) {
  const std::optional<fs::path> case_file = case_of(request);
  const std::optional<Case> launch = case_file ? std::optional(load_case(*case_file)) : std::nullopt;
  const std::vector<Pair> pairs = find_pairs(request, launch);
  if (pairs.empty()) throw bad_input({case_file.value_or(request.golden)}, "there is no golden here to compare with");
  report.comparisons.reserve(pairs.size());
  std::vector<WrongBuffer> wrong_buffers;
  for (const Pair& pair : pairs) {
    const Side golden(path_for_rank(pair.expectation.file, pair.rank));
    const Side actual(pair.actual);
    const Expected expected = expected_for(pair, request, dtype_for(pair, request, golden, actual));
    // A raw file is read as bytes, so that a wrong size is a mismatch and not bad input.
    const DataFile data(actual.path, actual.header ? expected.dtype : isa::DType::U8, std::nullopt, {actual.path});
    const auto shapes = differing_shapes(golden, actual, request);
    if (shapes && data.size_bytes() == std::ssize(expected.bytes)) {
      report.comparisons.push_back({.name = pair.name,
                                    .file = expected.file,
                                    .dtype = expected.dtype,
                                    .tolerance = expected.tolerance,
                                    .count = expected.count(),
                                    .wrong_shape = shapes});
      continue;
    }
    WrongBuffer wrong_buffer{.actual = data.read()};
    wrong_buffer.comparison = &report.comparisons.emplace_back(
        compare(expected, std::as_bytes(std::span(wrong_buffer.actual)), &wrong_buffer.wrong));
    wrong_buffer.comparison->name = pair.name;
    if (!is_float(expected.dtype) && (request.rtol || request.atol))
      report.notes.push_back(fmt::format("{} holds integers, for which only --ulp counts", pair.name));
    if (pair.argument != nullptr && pair.argument->file)
      wrong_buffer.replaced_its_input = is_same_file(path_for_rank(*pair.argument->file, pair.rank), pair.actual);
    if (wrong_buffer.comparison->mismatches > 0 && !pair.expectation.name.empty())
      wrong_buffers.push_back(std::move(wrong_buffer));
  }
  if (wrong_buffers.empty() || !case_file) return;
  try {
    blame_in_case(*case_file, wrong_buffers);
  } catch (const sim::Error& error) {
    report.notes.push_back(fmt::format("the stores are not named, as the case does not run: {}: {}",
                                       error.finding().locations.front().to_string(), error.what()));
  }
}

}  // namespace

std::optional<fs::path> case_of(const CompareRequest& request) {
  if (names_a_case(request)) return request.golden;
  if (request.case_file) return request.case_file;
  const fs::path beside = (is_folder(request.golden) ? request.golden : request.golden.parent_path()) / "case.json";
  // Two files and a --dtype need no case.
  const bool is_complete = request.dtype && !is_folder(request.golden);
  return is_there(beside) && !is_complete ? std::optional(beside) : std::nullopt;
}

traces::Report compare_files(const CompareRequest& request) {
  traces::Report report{.file = request.actual};
  report_failure(report, [&] { compare_all(request, report); });
  return report;
}

}  // namespace ptosim::driver
