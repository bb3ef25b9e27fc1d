// Names of objects and types, and lists of options.
#include <array>

#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

struct TypeSpelling {
  std::string_view phrase;
  std::string_view name;
  bool takes_modifiers = false;
};

// One that starts another comes after it.
constexpr auto kTypeSpellings = std::to_array<TypeSpelling>({
    {"int", "int4"},
    {"integer", "int4"},
    {"smallint", "int2"},
    {"bigint", "int8"},
    {"real", "float4"},
    {"double precision", "float8"},
    {"float", "float", true},
    {"decimal", "numeric", true},
    {"dec", "numeric", true},
    {"numeric", "numeric", true},
    {"boolean", "bool"},
    {"json", "json"},
    {"bit varying", "varbit", true},
    {"bit", "bit", true},
    {"varchar", "varchar", true},
    {"character varying", "varchar", true},
    {"char varying", "varchar", true},
    {"nchar varying", "varchar", true},
    {"national character varying", "varchar", true},
    {"national character", "bpchar", true},
    {"character", "bpchar", true},
    {"char", "bpchar", true},
    {"nchar", "bpchar", true},
    {"timestamp", "timestamp", true},
    {"time", "time", true},
    {"interval", "interval", true},
});

std::int64_t ReadTypeModifier(TokenStream& in) {
  if (in.Peek().kind == TokenKind::kString || in.Peek().is_name()) {
    const Token token = in.Take();
    TokenStream inner(token.text);
    const std::int64_t value = inner.Integer();
    if (inner.error() || inner.Peek().kind != TokenKind::kEnd) {
      in.Reject(token.begin, "22P02",
                fmt::format("invalid input syntax for type integer: \"{}\"", token.text));
    }
    return value;
  }
  return in.Integer();
}

void ChooseFloatType(TokenStream& in, TypeName& type) {
  const std::int64_t bits = type.modifiers.empty() ? 53 : type.modifiers[0];
  if (bits < 1 || bits > 53) {
    in.Reject(type.begin, "22023",
              bits < 1 ? "precision for type float must be at least 1 bit"
                       : "precision for type float must be less than 54 bits");
  }
  type.name = bits <= 24 ? "float4" : "float8";
  type.modifiers.clear();
}

bool ReadSqlType(TokenStream& in, TypeName& type) {
  for (const TypeSpelling& spelling : kTypeSpellings) {
    if (!in.Accept(spelling.phrase)) continue;
    type.schema = "pg_catalog";
    type.name = spelling.name;
    if (spelling.takes_modifiers && in.Sees("(")) {
      type.modifiers = in.BracketedList(ReadTypeModifier);
    }
    if (type.name == "float") ChooseFloatType(in, type);
    if (type.name == "time" || type.name == "timestamp") {
      if (in.Accept("with time zone")) {
        type.name += "tz";
      } else {
        in.Accept("without time zone");
      }
    }
    if (type.name == "interval" && in.SeesAny("year month day hour minute second")) {
      in.Refuse("an interval type with fields");
    }
    // The type of a literal takes any length.
    const bool has_length = type.name == "bit" || type.name == "bpchar";
    if (has_length && type.modifiers.empty() && in.Peek().kind != TokenKind::kString) {
      type.modifiers = {1};
    }
    return true;
  }
  return false;
}

OptionSyntax ReadOption(TokenStream& in) {
  OptionSyntax option{.begin = in.offset()};
  option.name = in.Label();
  if (option.name == "analyse") option.name = "analyze";
  if (in.Sees("(")) {
    option.list = in.BracketedList(ReadSimpleValue);
  } else if (in.Accept("*")) {
    option.value = "*";
  } else if (!in.SeesAny(", )")) {
    option.value = ReadSimpleValue(in);
  }
  return option;
}

OptionSyntax ReadStorageOption(TokenStream& in) {
  OptionSyntax option{.begin = in.offset()};
  option.name = in.Label();
  if (in.Accept(".")) option.name += '.' + in.Label();
  if (in.Accept("=")) option.value = ReadSimpleValue(in);
  return option;
}

}  // namespace

std::string ReadName(TokenStream& in) { return in.Name(); }

Identifier ReadIdentifier(TokenStream& in) {
  const std::uint32_t begin = in.offset();
  return {in.Name(), begin};
}

QualifiedName ReadQualifiedName(TokenStream& in) {
  QualifiedName name{.begin = in.offset()};
  name.name = in.Name();
  for (int dots = 0; dots < 2 && in.Accept("."); ++dots) {
    name.schema = std::exchange(name.name, in.Label());
  }
  return name;
}

QualifiedName ReadTableName(TokenStream& in) {
  const bool is_only = in.Accept("only");
  const bool is_bracketed = is_only && in.Accept("(");
  QualifiedName name = ReadQualifiedName(in);
  if (is_bracketed) in.Expect(")");
  if (!is_only) in.Accept("*");
  return name;
}

std::vector<std::string> ReadOptionalNames(TokenStream& in) {
  if (!in.Sees("(")) return {};
  return in.BracketedList(ReadName);
}

std::string ReadSimpleValue(TokenStream& in) {
  const Token& next = in.Peek();
  if (next.kind == TokenKind::kString) return in.String();
  if (next.is_label() && (next.word_class != WordClass::kReserved || in.SeesAny("true false on"))) {
    return in.Label();
  }
  const std::string sign = in.Accept("-") ? "-" : "";
  if (sign.empty()) in.Accept("+");
  if (in.Peek().kind != TokenKind::kInteger && in.Peek().kind != TokenKind::kDecimal) in.Reject();
  return sign + in.Take().text;
}

std::vector<OptionSyntax> ReadOptions(TokenStream& in) { return in.BracketedList(ReadOption); }

std::vector<OptionSyntax> ReadStorageOptions(TokenStream& in) {
  return in.BracketedList(ReadStorageOption);
}

TypeName ReadTypeName(TokenStream& in) {
  TypeName type{.begin = in.offset()};
  in.RefuseAt("setof");
  if (!ReadSqlType(in, type)) {
    const WordClass word_class = in.Peek().word_class;
    if (word_class == WordClass::kReserved || word_class == WordClass::kColumnOnly) in.Reject();
    type.name = in.Label();
    for (int dots = 0; dots < 2 && in.Accept("."); ++dots) {
      type.schema = std::exchange(type.name, in.Label());
    }
    if (in.Sees("(")) type.modifiers = in.BracketedList(ReadTypeModifier);
  }
  type.is_array = in.Accept("array");
  while (in.Accept("[")) {
    if (!in.Sees("]")) in.Integer();
    in.Expect("]");
    type.is_array = true;
  }
  return type;
}

bool SeesSqlTypeOfLiteral(TokenStream& in) {
  if (in.Sees("double precision")) return true;
  if (in.Peek().word_class != WordClass::kColumnOnly) return false;
  if (in.SeesAny("with without", 1)) return in.SeesAny("time timestamp") && in.Peek(2).Is("time");
  if (in.Peek(1).kind != TokenKind::kString && !in.SeesAny("( varying character", 1)) return false;
  return std::ranges::any_of(kTypeSpellings,
                             [&](const TypeSpelling& type) { return in.Sees(type.phrase); });
}

}  // namespace winnow::pg::grammar
