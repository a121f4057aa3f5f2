// Makes the user's own copy of pto-isa build on the host. Nothing here depends on its version.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "isa/types/arch.hpp"

namespace ptosim::cpp {

/// The word that names the user's pto-isa among the compiler flags of a kernel. The folder follows it.
inline constexpr std::string_view kPtoIsaFlag = "--pto-isa=";

/// Returns the absolute path of the include folder of a checkout of pto-isa. `folder` is either of the two. Throws a
/// sim::Error at `source` if it is neither.
std::filesystem::path include_folder_of_pto_isa(const std::filesystem::path& folder, const std::string& source);

/// Returns a hint for each folder among the compiler's flags that holds another version of pto-isa than the one that
/// runs, which is the folder `used` or else the built-in model.
std::vector<std::string> hints_on_other_versions(const std::vector<std::string>& flags,
                                                 const std::optional<std::filesystem::path>& used);

/// Returns the name, without its folder, of each file that has a __global__ function in a preprocessed text. Such a
/// header of the library is read as one of the user's, so that its kernels can be launched.
std::set<std::string> headers_with_kernels(std::string_view text);

/// Rewrites the library's part of a preprocessed text as rewrite.hpp does the user's. For a core, each tile op also
/// gets the code that tells ptosim its name and its tiles.
std::string rewrite_pto_isa(std::string text, const std::filesystem::path& include_folder, bool is_for_core);

/// Returns the text without the library's assertions on the lines at which the compiler has found errors, or nothing if
/// there are none. The library's own builds leave its assertions out, so some of them no longer compile.
std::optional<std::string> without_broken_assertions(std::string text, std::string_view compiler_output,
                                                     const std::filesystem::path& include_folder);

/// A preprocessed text in two parts. The first ends with the library's headers, and is the same for all the sources
/// that start by including them.
struct SplitText {
  std::string head;
  std::string tail;
};

/// Returns nothing if the text does not include the library.
std::optional<SplitText> split_after_pto_isa(std::string_view text);

}  // namespace ptosim::cpp
