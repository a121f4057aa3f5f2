#include "frontends/driver/timing/measurements.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/tokenizer.hpp>

#include "frontends/driver/io/json_fields.hpp"
#include "traces/sources.hpp"

namespace ptosim::driver {
namespace {

std::vector<std::string> fields_of(const std::string& line, const char* separator) {
  const boost::tokenizer<boost::escaped_list_separator<char>> fields(line, {"", separator, "\""});
  std::vector<std::string> trimmed(fields.begin(), fields.end());
  for (std::string& field : trimmed) boost::trim(field);
  return trimmed;
}

void add_pairs(const std::string& column, models::Row& row) {
  if (!row.contains(column)) return;
  for (const std::string& pair : fields_of(row.at(column), ";")) {
    if (const std::size_t equals = pair.find('='); equals != std::string::npos)
      row.emplace(pair.substr(0, equals), pair.substr(equals + 1));
  }
}

}  // namespace

std::vector<Measurement> load_measurements(const std::filesystem::path& path) {
  traces::Sources text;
  text.add(path, read_text(path, {path}));
  const std::vector<std::string>& lines = text.files().at(path);
  const std::vector<std::string> columns = fields_of(lines.empty() ? "" : boost::to_lower_copy(lines.front()), ",");
  if (std::ranges::count(columns, "use") == 0)
    throw bad_input({path, 1, 1}, "expected a header of columns that commas part, with one called use");
  std::vector<Measurement> measurements;
  for (int number = 2; number <= std::ssize(lines); ++number) {
    const std::vector<std::string> values = fields_of(lines[number - 1], ",");
    if (std::ranges::all_of(values, &std::string::empty)) continue;
    Measurement measurement{{path, number, 1}};
    if (values.size() != columns.size())
      throw bad_input(measurement.location, "the row has {} fields, and the header {}", values.size(), columns.size());
    for (std::size_t i = 0; i < values.size(); ++i) measurement.row[columns[i]] = values[i];
    add_pairs("params", measurement.row);
    add_pairs("config", measurement.row);
    const std::string use = boost::to_lower_copy(measurement.row.at("use"));
    if (use != "yes" && use != "no") throw bad_input(measurement.location, "use is \"{}\"; expected yes or no", use);
    if (use == "yes") measurements.push_back(std::move(measurement));
  }
  return measurements;
}

bool LaunchRule::covers(const models::Row& row) const {
  return std::ranges::all_of(rows, [&](const auto& wanted) {
    return row.contains(wanted.first) && std::ranges::count(wanted.second, row.at(wanted.first)) > 0;
  });
}

std::vector<std::string> LaunchRule::arguments_for(const models::Row& row) const {
  const auto value_of = [&](const std::string& name) {
    const std::string column = name.substr(0, name.find('.'));
    if (!row.contains(column)) throw bad_input(location, "a row that this launch covers has no {}", column);
    if (column == name) return row.at(column);
    const std::vector<std::string> sides = fields_of(row.at(column), "x");
    for (std::size_t i = 0; i < sides.size(); ++i) {
      if (name == fmt::format("{}.{}", column, i)) return sides[i];
    }
    throw bad_input(location, "{} is {} in a row that this launch covers, so there is no {}", column, row.at(column),
                    name);
  };
  std::vector<std::string> result;
  for (std::string_view rest : arguments) {
    std::string& argument = result.emplace_back();
    for (std::size_t open = rest.find('{'); open != std::string_view::npos; open = rest.find('{')) {
      const std::size_t close = rest.find('}', open);
      if (close == std::string_view::npos) throw bad_input(location, "a {{ has no }}");
      argument.append(rest.substr(0, open)).append(value_of(std::string(rest.substr(open + 1, close - open - 1))));
      rest.remove_prefix(close + 1);
    }
    argument.append(rest);
  }
  return result;
}

std::vector<LaunchRule> load_launch_rules(const std::filesystem::path& path) {
  const LocatedJson document(read_text(path, {path}), path);
  const JsonFields root(document, LocatedJson::Pointer());
  root.require_schema(1);
  root.allow_only({"schema", "launches"});
  std::vector<LaunchRule> rules;
  for (const JsonFields& launch : root.objects("launches")) {
    launch.allow_only({"rows", "run"});
    LaunchRule& rule =
        rules.emplace_back(LaunchRule{launch.locate("run"), path.parent_path(), {}, launch.texts("run")});
    const JsonFields rows = launch.object("rows");
    for (const auto& column : launch.at("rows").items()) rule.rows[column.key()] = rows.texts(column.key());
  }
  return rules;
}

}  // namespace ptosim::driver
