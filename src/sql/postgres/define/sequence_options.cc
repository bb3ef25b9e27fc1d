#include "sql/postgres/define/sequence_options.h"

#include <limits>

#include "expr/parse.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/tables/definitions.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::define {
namespace {

Result<std::int64_t> LargestOf(SqlType type) {
  if (type.Is(TypeId::kInt2)) return std::numeric_limits<std::int16_t>::max();
  if (type.Is(TypeId::kInt4)) return std::numeric_limits<std::int32_t>::max();
  if (type.Is(TypeId::kInt8)) return std::numeric_limits<std::int64_t>::max();
  return Raise("22023", "identity column type must be smallint, integer, or bigint");
}

Result<std::int64_t> SequenceNumber(std::span<const OptionSyntax> options, std::string_view name,
                                    std::int64_t otherwise) {
  for (const OptionSyntax& option : options) {
    if (option.name != name || !option.value) continue;
    if (const Result<std::int64_t> number = ParseInteger(*option.value)) return *number;
    return Raise("22003", "value \"{}\" is out of range for type bigint", *option.value);
  }
  return otherwise;
}

Result<void> CheckSequence(const SequenceDefinition& sequence) {
  WINNOW_ASSIGN(const std::int64_t largest, LargestOf({sequence.type}));
  for (const auto& [name, limit] :
       {std::pair("MAXVALUE", sequence.most), std::pair("MINVALUE", sequence.least)}) {
    if (limit <= largest && limit >= -largest - 1) continue;
    return Raise("22023", "{} ({}) is out of range for sequence data type {}", name, limit,
                 NameOf(SqlType{sequence.type}));
  }
  if (sequence.increment == 0) return Raise("22023", "INCREMENT must not be zero");
  if (sequence.least >= sequence.most) {
    return Raise("22023", "MINVALUE ({}) must be less than MAXVALUE ({})", sequence.least,
                 sequence.most);
  }
  if (sequence.start < sequence.least) {
    return Raise("22023", "START value ({}) cannot be less than MINVALUE ({})", sequence.start,
                 sequence.least);
  }
  if (sequence.start > sequence.most) {
    return Raise("22023", "START value ({}) cannot be greater than MAXVALUE ({})", sequence.start,
                 sequence.most);
  }
  return {};
}

}  // namespace

std::optional<TypeId> SerialType(const TypeName& name) {
  if (!name.schema.empty()) return std::nullopt;
  if (name.name == "smallserial" || name.name == "serial2") return TypeId::kInt2;
  if (name.name == "serial" || name.name == "serial4") return TypeId::kInt4;
  if (name.name == "bigserial" || name.name == "serial8") return TypeId::kInt8;
  return std::nullopt;
}

Result<SequenceDefinition> SequenceOf(SqlType type, std::span<const OptionSyntax> options) {
  WINNOW_ASSIGN(const std::int64_t largest, LargestOf(type));
  SequenceDefinition sequence;
  sequence.type = type.id;
  WINNOW_ASSIGN(sequence.increment, SequenceNumber(options, "increment", 1));
  const bool rises = sequence.increment > 0;
  WINNOW_ASSIGN(sequence.least, SequenceNumber(options, "minvalue", rises ? 1 : -largest - 1));
  WINNOW_ASSIGN(sequence.most, SequenceNumber(options, "maxvalue", rises ? largest : -1));
  WINNOW_ASSIGN(sequence.start,
                SequenceNumber(options, "start", rises ? sequence.least : sequence.most));
  sequence.first = sequence.start;
  for (const OptionSyntax& option : options) {
    if (option.name == "cycle") sequence.cycles = option.value != "false";
    if (option.name == "restart") return Unsupported("RESTART in the options of an identity");
  }
  WINNOW_TRY(CheckSequence(sequence));
  return sequence;
}

Result<void> ChangeSequenceType(SequenceDefinition& sequence, SqlType type) {
  WINNOW_ASSIGN(const std::int64_t before, LargestOf({sequence.type}));
  WINNOW_ASSIGN(const std::int64_t after, LargestOf(type));
  if (sequence.most == before) sequence.most = after;
  if (sequence.least == -before - 1) sequence.least = -after - 1;
  sequence.type = type.id;
  return CheckSequence(sequence);
}

std::string NextValueText(std::string_view schema, const SequenceDefinition& sequence) {
  const std::string name = (schema == kPublicSchema ? "" : QuoteIdentifier(schema) + ".") +
                           QuoteIdentifier(sequence.name);
  std::string text = "nextval('";
  for (const char byte : name) text.append(byte == '\'' ? 2 : 1, byte);
  return text + "'::regclass)";
}

}  // namespace winnow::pg::define
