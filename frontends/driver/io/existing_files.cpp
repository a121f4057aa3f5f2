#include "frontends/driver/io/existing_files.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "frontends/driver/io/case_file.hpp"
#include "frontends/driver/io/cpp_files.hpp"
#include "frontends/driver/io/files.hpp"
#include "sim/support/text.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;
using Words = std::initializer_list<std::string_view>;

bool has_extension(const fs::path& path, Words extensions) {
  const auto is_its = [own = extension_of(path), linked = extension_of(resolve(path))](std::string_view extension) {
    return extension == own || extension == linked;
  };
  return std::ranges::any_of(extensions, is_its);
}

bool reads_as_source(const std::string& head) {
  if (head.find('\0') != std::string::npos) return false;
  std::istringstream lines{std::string(sim::without_byte_order_mark(head))};
  for (std::string line; std::getline(lines >> std::ws, line);) {
    const auto starts = [&](std::string_view word) { return line.starts_with(word); };
    if (std::ranges::any_of(
            Words{"func.func ", "\"func.func\"(", "llvm.func ", "#include", "#define ", "#pragma ", "__global__ "},
            starts))
      return true;
  }
  return false;
}

}  // namespace

fs::path resolve(const fs::path& path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  fs::path resolved = fs::absolute(path, error);
  for (int links = 0; links < kMaxLinks; ++links) {
    // After a missing folder and "..", the rest may hold links again.
    const fs::path next = fs::weakly_canonical(resolved, error);
    if (error) break;
    if (fs::is_symlink(next, error)) {
      resolved = next.parent_path() / fs::read_symlink(next, error);
    } else if (std::exchange(resolved, next) == next) {
      break;
    }
  }
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool is_source(const fs::path& path) {
  constexpr std::size_t kBytesRead = 1 << 16;
  return is_cpp_source(path) || is_cpp_source(resolve(path)) ||
         has_extension(path, {".pto", ".ptobc", ".mlir", ".c", ".cu", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl"}) ||
         (!earlier_report_at(path) && reads_as_source(head_of(path, kBytesRead)));
}

bool is_data(const fs::path& path) { return has_extension(path, {".bin", ".npy", ".npz"}); }

bool is_chip(const fs::path& path) {
  constexpr std::size_t kBytesRead = 1 << 20;
  const auto document = nlohmann::json::parse(head_of(path, kBytesRead), nullptr, false, true);
  return document.contains("schema") && (document.contains("base") || document.contains("arch"));
}

std::optional<ReportForm> earlier_report_at(const fs::path& path) {
  /// The text by which one format of report is recognised.
  struct ReportSignature {
    ReportForm form;
    std::string_view start;
    std::string_view inside;
  };
  constexpr ReportSignature kMarks[] = {{ReportForm::Result, "{\n  \"schema\": 1,\n  \"kernels\": ", ""},
                                        {ReportForm::Result, "{\n  \"schema\": 1,\n  \"shard\": ", ""},
                                        {ReportForm::Sarif, "{\n  \"$schema\": ", R"("name": "ptosim")"},
                                        {ReportForm::Junit, "<?xml", R"(<testsuites name="ptosim")"},
                                        {ReportForm::Page, "<!DOCTYPE html>", "<title>ptosim</title>"},
                                        {ReportForm::Trace, "{", R"("traceEvents":[)"},
                                        {ReportForm::Trace, "$version ptosim", ""}};
  constexpr std::size_t kBytesRead = 4096;
  const std::string head = head_of(path, kBytesRead);
  for (const auto& [form, start, inside] : kMarks) {
    if (head.starts_with(start) && head.find(inside) != std::string::npos) return form;
  }
  return std::nullopt;
}

bool could_be_included(const fs::path& path) {
  std::string first_word;
  constexpr std::size_t kBytesRead = 256;
  std::istringstream head(head_of(path, kBytesRead));
  head >> first_word;
  if (first_word == "{") head >> first_word;
  return !first_word.empty() && first_word.find_first_of("<\"}") > 1;
}

std::set<fs::path> StoredCases::owners_of(const fs::path& file) {
  const fs::path resolved = resolve(file);
  std::set<fs::path> owners;
  // Search from the path as given and as resolved, since a case may name a link to the file.
  for (fs::path folder : {resolve(fs::absolute(file).parent_path()), resolved.parent_path()}) {
    for (int level = 0;; ++level, folder = folder.parent_path()) {
      const auto [first, last] = owners_in(folder, level < 2).equal_range(resolved);
      for (auto owner = first; owner != last; ++owner) owners.insert(owner->second);
      if (!folder.has_relative_path()) break;
    }
  }
  return owners;
}

const StoredCases::Owners& StoredCases::owners_in(const fs::path& folder, bool takes_any_name) {
  const auto [entry, is_new] = folders_.try_emplace({folder, takes_any_name});
  Owners& owners = entry->second;
  if (!is_new) return owners;
  const auto add = [&](const fs::path& path) {
    if (extension_of(path) != ".json" || earlier_report_at(path) || !is_there(path) || !looks_like_case(path)) return;
    owners.emplace(resolve(path), path);
    if (path.filename() == "case.json") owners.emplace(resolve(folder / "outputs.txt"), path);
    for (const fs::path& named : files_named_by(path)) owners.emplace(resolve(named), path);
  };
  std::error_code error;
  if (takes_any_name) {
    for (fs::directory_iterator file(folder, error); file != fs::directory_iterator(); file.increment(error))
      add(file->path());
  } else {
    add(folder / "case.json");
  }
  return owners;
}

}  // namespace ptosim::driver
