// The body of a hash. For each field, in the order in which they were first set:
//   varint length | name | varint length | value
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace winnow::keyspace {

// It points into the body, and into the names and values that it is given.
class HashFields {
 public:
  struct Field {
    std::string_view name;
    std::string_view value;
  };

  explicit HashFields(std::string_view body = {});

  // Names and values in turn. If a name is there twice, only shape() may be used.
  static HashFields Of(std::span<const std::string_view> pairs);

  [[nodiscard]] std::optional<std::string_view> Find(std::string_view name);
  // Says whether the field is new.
  bool Set(std::string_view name, std::string_view value);
  // Says how many there were.
  std::size_t Erase(std::span<const std::string_view> names);

  [[nodiscard]] std::span<const Field> fields() const { return fields_; }
  [[nodiscard]] std::string Encode() const;
  // A hash of its names in their order, and never 0.
  [[nodiscard]] std::uint64_t shape() const;

 private:
  // The number of fields, if there is none.
  std::size_t PlaceOf(std::string_view name);

  std::vector<Field> fields_;
  std::size_t lookups_ = 0;  // Once that is many, places_ is used.
  std::unordered_map<std::string_view, std::size_t> places_;
};

}  // namespace winnow::keyspace
