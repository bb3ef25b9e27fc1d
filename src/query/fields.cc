#include "query/fields.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "expr/collation.h"

namespace winnow {
namespace {

constexpr std::size_t kNumberFieldBytes = 1 + sizeof(std::int64_t);
constexpr std::size_t kFieldHeadBytes = 1 + sizeof(std::uint32_t);

// Writes each row's field at its place, and moves that past it.
void WriteFields(const FieldRows::Source& column, char* bytes, std::span<std::size_t> places) {
  const std::uint8_t* nulls = column.values->nulls.data();
  const auto write = [&](auto write_value) {
    for (std::size_t row = 0; row < places.size(); ++row) {
      char* to = bytes + places[row];
      const bool is_null = nulls[row] != 0;
      *to = is_null ? '\0' : '\1';
      places[row] += is_null ? 1 : write_value(row, to + 1);
    }
  };
  if (HoldingOf(column.values->type) == Holding::kInteger) {
    return write([integers = column.values->integers.data()](std::size_t row, char* to) {
      std::memcpy(to, &integers[row], sizeof integers[row]);
      return kNumberFieldBytes;
    });
  }
  if (HoldingOf(column.values->type) == Holding::kReal) {
    return write([reals = column.values->reals.data()](std::size_t row, char* to) {
      const double real = reals[row] + 0.0;
      std::memcpy(to, &real, sizeof real);
      return kNumberFieldBytes;
    });
  }
  const bool folds = column.collation == Collation::kIgnoreCase;
  write([folds, strings = column.values->bytes.data()](std::size_t row, char* to) {
    const std::string_view text = strings[row];
    const auto length = static_cast<std::uint32_t>(text.size());
    std::memcpy(to, &length, sizeof length);
    if (folds) {
      std::ranges::transform(text, to + sizeof length, [](char c) { return FoldCase(c); });
    } else {
      std::copy(text.begin(), text.end(), to + sizeof length);
    }
    return kFieldHeadBytes + text.size();
  });
}

}  // namespace

void AppendBytesField(std::string_view bytes, std::string& out) {
  out += '\1';
  AppendPlain(static_cast<std::uint32_t>(bytes.size()), out);
  out += bytes;
}

std::string_view TakeField(std::string_view& fields, Type type) {
  std::size_t size = 1;
  if (fields[0] != 0) {
    size = HoldingOf(type) == Holding::kBytes
               ? kFieldHeadBytes + LoadUnaligned<std::uint32_t>(AsBytes(fields).data() + 1)
               : kNumberFieldBytes;
  }
  const std::string_view field = fields.substr(0, size);
  fields.remove_prefix(size);
  return field;
}

void ReadField(std::string_view& fields, Batch& into, std::size_t i) {
  const std::string_view field = TakeField(fields, into.type);
  if (field[0] == 0) {
    into.nulls[i] = 1;
  } else if (HoldingOf(into.type) == Holding::kInteger) {
    into.integers[i] = LoadUnaligned<std::int64_t>(AsBytes(field).data() + 1);
  } else if (HoldingOf(into.type) == Holding::kReal) {
    into.reals[i] = LoadUnaligned<double>(AsBytes(field).data() + 1);
  } else {
    into.bytes[i] = field.substr(kFieldHeadBytes);
  }
}

void FieldRows::Set(std::span<const Source> columns) {
  const std::size_t rows = columns[0].values->size();
  ends_.assign(rows, 0);
  for (const Source& column : columns) {
    const Batch& values = *column.values;
    const bool is_variable = HoldingOf(values.type) == Holding::kBytes;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t size =
          is_variable ? kFieldHeadBytes + values.bytes[row].size() : kNumberFieldBytes;
      ends_[row] += values.nulls[row] != 0 ? 1 : size;
    }
  }
  // Each becomes its row's start, and then its end again as the fields are written.
  std::size_t total = 0;
  for (std::size_t& place : ends_) total += std::exchange(place, total);
  if (bytes_.size() < total) bytes_.resize(total);
  for (const Source& column : columns) WriteFields(column, bytes_.data(), ends_);
}

void GatherValues(const Batch& from, std::span<const std::uint32_t> places, Batch& into) {
  into.Reset(from.type, places.size());
  const auto gather = [places](const auto* values, auto* to) {
    for (std::size_t i = 0; i < places.size(); ++i) to[i] = values[places[i]];
  };
  gather(from.nulls.data(), into.nulls.data());
  if (HoldingOf(from.type) == Holding::kInteger) gather(from.integers.data(), into.integers.data());
  if (HoldingOf(from.type) == Holding::kReal) gather(from.reals.data(), into.reals.data());
  if (HoldingOf(from.type) == Holding::kBytes) gather(from.bytes.data(), into.bytes.data());
}

}  // namespace winnow
