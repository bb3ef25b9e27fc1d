// Values as bytes, one after another, for a reader who knows their types. A field is a byte of 0
// for NULL; or a byte of 1 and then a number's eight bytes, or a u32 length and that many bytes.
// The two zeros of a real are one.
#pragma once

#include <array>
#include <bit>
#include <span>
#include <string>

#include "expr/batch.h"
#include "expr/expression.h"

namespace winnow {

template <Plain T>
void AppendPlain(const T& value, std::string& out) {
  out += AsText(std::as_bytes(std::span(&value, 1)));
}

inline void AppendNullField(std::string& out) { out += '\0'; }
// An integer, or a double.
template <Plain T>
void AppendNumberField(T number, std::string& out) {
  static_assert(sizeof number == 8);
  out += '\1';
  AppendPlain(number, out);
}
void AppendBytesField(std::string_view bytes, std::string& out);

// These two remove the field from the front of `fields`. The first gives all of it.
std::string_view TakeField(std::string_view& fields, Type type);
void ReadField(std::string_view& fields, Batch& into, std::size_t i);

// Joins the fields of each row of some columns. Rows are equal just if their bytes are.
class FieldRows {
 public:
  struct Source {
    const Batch* values;
    Collation collation;
  };

  // There is at least one.
  void Set(std::span<const Source> columns);

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  std::string_view operator[](std::size_t row) const {
    const std::size_t begin = row == 0 ? 0 : ends_[row - 1];
    return {bytes_.data() + begin, ends_[row] - begin};
  }

 private:
  std::string bytes_;
  std::vector<std::size_t> ends_;
};

// Sets `into` to from[place] for each of `places`. Bytes point where those of `from` do.
void GatherValues(const Batch& from, std::span<const std::uint32_t> places, Batch& into);

}  // namespace winnow
