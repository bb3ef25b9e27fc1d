// Arrays of one dimension, which start at 1. One is held, little-endian, as:
//   the elements' bytes | for each, a u32 of where it ends, with the top bit set if NULL | u32
//   count
// An integer or a real takes 8 bytes, and NULL none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/postgres/types/datum.h"
#include "sql/postgres/types/type.h"

namespace winnow::pg {

inline constexpr std::size_t kArrayElementsMax = std::size_t{1} << 24;

// The type of an element of an array or of an int2vector. Any other type is given back.
constexpr SqlType ElementOf(SqlType type) {
  return type.Is(TypeId::kInt2Vector) ? SqlType{TypeId::kInt2} : type.element();
}

// Both of these classes take the type of the array, or that of its elements.
class ArrayView {
 public:
  ArrayView(SqlType type, std::string_view bytes);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  // From 0.
  Datum operator[](std::size_t index) const;

  class Iterator {
   public:
    Iterator(const ArrayView* array, std::size_t index) : array_(array), index_(index) {}
    Datum operator*() const { return (*array_)[index_]; }
    void operator++() { ++index_; }
    bool operator==(const Iterator&) const = default;

   private:
    const ArrayView* array_;
    std::size_t index_;
  };
  [[nodiscard]] Iterator begin() const { return {this, 0}; }
  [[nodiscard]] Iterator end() const { return {this, size_}; }

 private:
  [[nodiscard]] std::uint32_t EndOf(std::size_t index) const;

  Holding holding_;
  std::size_t size_ = 0;
  std::string_view elements_;
  const char* ends_ = nullptr;
};

class ArrayBuilder {
 public:
  explicit ArrayBuilder(SqlType type) : holding_(HoldingOf(HeldAs(ElementOf(type)))) {}

  // Past a limit these add nothing, and Finish() fails.
  void Add(const Datum& element);
  void Add(const Value& element) { Add(Datum::Of(element)); }

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] std::size_t bytes() const { return elements_.size() + ends_.size() * 4; }
  [[nodiscard]] bool is_too_large() const { return is_too_large_; }

  // 54000 past kArrayElementsMax or kValueBytesMax. It leaves the builder empty.
  Result<Value> Finish();

 private:
  Holding holding_;
  bool is_too_large_ = false;
  std::string elements_;
  std::vector<std::uint32_t> ends_;
};

}  // namespace winnow::pg
