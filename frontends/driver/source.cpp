#include "frontends/driver/source.hpp"

#include "frontends/driver/driver.hpp"
#include "frontends/driver/golden/harness.hpp"
#include "frontends/driver/io/cpp_files.hpp"
#include "frontends/driver/io/files.hpp"
#include "sim/support/text.hpp"

namespace ptosim::driver {
namespace {

std::string_view after_spaces(std::string_view text, std::string_view spaces) {
  return text.substr(std::min(text.find_first_not_of(spaces), text.size()));
}

/// Returns whether text, which has no file extension to tell by, is C++. It looks for an #include, which IR never has.
bool reads_as_cpp(std::string_view text) {
  for (text = sim::without_byte_order_mark(text); !text.empty();) {
    text = after_spaces(text, " \t\r\n");
    const std::string_view directive = text.starts_with('#') ? after_spaces(text.substr(1), " \t") : "";
    // In IR, #include_x = ... would define an alias.
    if (directive.starts_with("include") &&
        directive.substr(0, directive.find_first_of("\r\n<\"/")).find('=') == std::string::npos)
      return true;
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
  return false;
}

bool reads_as_case(std::string_view text) {
  text = after_spaces(sim::without_byte_order_mark(text), " \t\r\n");
  return text.starts_with('{') && !text.starts_with("{-#");
}

std::string name_of_source(const Request& request) {
  return std::string(request.text && request.path == kStandardInput ? kStandardInputName : request.path);
}

Case case_of(const Request& request) {
  const std::string name = name_of_source(request);
  if (!is_case(request))
    return request.golden.harness ? load_harness(*request.golden.harness, name) : Case{name, {name}};
  if (request.golden.harness) throw bad_input({name}, "--harness takes a kernel's source, not a case");
  return request.text ? read_case(*request.text, name) : load_case(name);
}

bool has_file(const Request& request) { return !request.text || is_case(request); }

bool is_cpp(const Request& request, const Case& launch) {
  return request.text && !is_case(request) ? reads_as_cpp(*request.text) : is_cpp_source(launch.kernel);
}

}  // namespace

bool is_case(const Request& request) {
  return request.text ? reads_as_case(*request.text) : extension_of(request.path) == ".json";
}

Source load_source(const Request& request) {
  if (request.command == Command::Golden && !has_file(request))
    throw bad_input({name_of_source(request)}, "a case refers to its kernel's file, so golden takes a path");
  if (request.text)
    require_within_file_limit(std::ssize(*request.text), request.launch.limits, {name_of_source(request)});
  Source source{.launch = case_of(request), .is_file = has_file(request)};
  const Case& launch = source.launch;
  source.is_cpp = is_cpp(request, launch);
  if (source.is_file) {
    const int64_t bytes = size_of_file(launch.kernel, launch.kernel_location);
    require_within_file_limit(bytes, request.launch.limits, launch.kernel_location);
    source.text = read_part(launch.kernel, 0, bytes, launch.kernel_location);
  } else {
    source.text = request.text.value_or("");
  }
  return source;
}

bool is_native(const Request& request) {
  try {
    return is_cpp(request, case_of(request));
  } catch (const sim::Error&) {
    return false;
  }
}

}  // namespace ptosim::driver
