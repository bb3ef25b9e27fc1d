// The kinds of flag that the subcommands have. CLI11 is slow to compile, so this is for main.cc
// alone.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "base/result.h"
#include "table/vector_index.h"

namespace winnow {

// In decimal only: CLI11's own would read 010 as eight, and let -1 wrap around.
template <class T, class Target>
CLI::Option* AddNumber(CLI::App& app, const std::string& name, Target& target,
                       const std::string& help) {
  const auto parse = [&target, name](const std::string& text) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) {
      const char* fault = error == std::errc::result_out_of_range ? "is out of range"
                          : std::is_integral_v<T>                 ? "is not a positive whole number"
                                                                  : "is not a number";
      throw CLI::ValidationError(name, fmt::format("'{}' {}", text, fault));
    }
    target = value;
  };
  return app.add_option_function<std::string>(name, parse, help)
      ->type_name(std::is_integral_v<T> ? "N" : "X");
}

template <class T>
using Choices = std::vector<std::pair<std::string_view, T>>;

template <class T, class Target>
CLI::Option* AddChoice(CLI::App& app, const std::string& name, Target& target,
                       const Choices<T>& choices, const std::string& help) {
  std::string all;
  for (const auto& [word, value] : choices)
    all += fmt::format("{}{}", all.empty() ? "" : "|", word);
  const auto parse = [&target, name, choices, all](const std::string& text) {
    const auto chosen = std::find_if(choices.begin(), choices.end(), [&](const auto& choice) {
      return choice.first == CLI::detail::to_lower(text);
    });
    if (chosen == choices.end()) {
      throw CLI::ValidationError(name, fmt::format("'{}' is not one of {}", text, all));
    }
    target = chosen->second;
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name(all);
}

template <class T>
Choices<T> Named(std::initializer_list<T> values) {
  Choices<T> choices;
  for (const T value : values) choices.emplace_back(NameOf(value), value);
  return choices;
}

inline void AddPath(CLI::App& app, const std::string& name, std::optional<std::string>& target,
                    const std::string& type, const std::string& help) {
  app.add_option_function<std::string>(
         name, [&target](const std::string& path) { target = path; }, help)
      ->type_name(type);
}

// `parse` gives a Result.
template <class Target, class Parse>
void AddParsed(CLI::App& app, const std::string& name, Target& target, Parse parse,
               const std::string& type, const std::string& help) {
  const auto set = [&target, name, parse](const std::string& text) {
    const auto parsed = parse(text);
    if (!parsed) throw CLI::ValidationError(name, parsed.error().message);
    target = *parsed;
  };
  app.add_option_function<std::string>(name, set, help)->type_name(type);
}

inline void AddDataDir(CLI::App& app, std::string& data_dir) {
  app.add_option("--data-dir", data_dir, "The database's folder")->type_name("DIR")->required();
}

inline void AddTable(CLI::App& app, std::string& data_dir, std::string& table) {
  AddDataDir(app, data_dir);
  app.add_option("TABLE", table, "The table's name")->type_name("")->required();
}

inline void AddThreads(CLI::App& app, std::size_t& threads) {
  AddNumber<std::size_t>(app, "--threads", threads, "Default: one for each core");
}

}  // namespace winnow
