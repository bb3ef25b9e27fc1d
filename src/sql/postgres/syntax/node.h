// The syntax tree of an expression. Names are folded to lower case unless they were quoted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace winnow::pg {

struct Select;
struct CallClauses;

struct QualifiedName {
  std::string schema = {};  // Empty if none was written. A database's name is dropped.
  std::string name = {};
  std::uint32_t begin = 0;  // Like every `begin` and `end`, a byte offset in the parsed text.

  friend bool operator==(const QualifiedName& a, const QualifiedName& b) {
    return a.schema == b.schema && a.name == b.name;
  }
};

// SQL's own spellings arrive as pg_type's names, in schema pg_catalog: `double precision` as
// float8, `char` as bpchar(1), `bit` as bit(1). So does `bigint`, but not `bigserial`.
struct TypeName {
  std::string schema = {};
  std::string name = {};
  std::vector<std::int64_t> modifiers = {};
  bool is_array = false;
  std::uint32_t begin = 0;
};

// Each comment gives the members that the kind uses, with its children in brackets.
enum class NodeKind : std::uint8_t {
  kNull,
  kBoolean,    // text: "true" or "false".
  kInteger,    // text: decimal digits, of any length, perhaps after a '-'.
  kDecimal,    // text: with a point or an exponent, perhaps after a '-'.
  kString,     // text: the contents. Its type is unknown.
  kBitString,  // text: '0's and '1's.
  kParameter,  // number: 1 for $1.
  kDefault,    // The word DEFAULT, which the parser takes for an expression anywhere.
  kColumn,     // text, qualifiers: none, {table} or {schema, table}. It may name a whole row.
  kStar,       // qualifiers: likewise. count(*) is not one: see CallClauses.
  // text, qualifiers (from OPERATOR(schema.+)), [operand] or [left, right]. != is "<>". LIKE and
  // ILIKE are "~~" and "~~*", after a '!' if negated, and ESCAPE is a call of like_escape().
  // SIMILAR TO is "~" with a call of similar_to_escape(). Both operands may be kRow.
  kOperator,
  kAnd,          // [two or more].
  kOr,           // [two or more].
  kNot,          // [operand].
  kIsNull,       // is_negated, [operand].
  kIsTruth,      // is_negated, text: "true", "false" or "unknown", [operand].
  kIsDistinct,   // is_negated, [left, right].
  kBetween,      // is_negated, [operand, low, high].
  kInList,       // is_negated, [operand, one or more values].
  kAnyArray,     // text: the operator, qualifiers, [left, array].
  kAllArray,     // Likewise.
  kAnyQuery,     // text, qualifiers, [left], query. IN is "=", and NOT IN is kNot of that.
  kAllQuery,     // Likewise.
  kScalarQuery,  // query.
  kExists,       // query.
  kArrayQuery,   // query.
  kArray,        // [elements]. An inner [...] is a kArray too.
  kRow,          // [fields].
  kSubscript,    // [operand, index].
  kSlice,        // [operand, lower, upper]. A bound that is left out is kDefault.
  kField,        // text, or "*", [operand]: (operand).text.
  kCast,         // type, [operand]. Also `date '2000-01-01'`.
  kCollate,      // text, qualifiers, [operand].
  kCase,         // [condition, result, ..., otherwise]. With no ELSE the last is kNull.
  kCaseOf,       // [operand, value, result, ..., otherwise].
  kCoalesce,     // [one or more].
  kNullIf,       // [left, right].
  kGreatest,     // [one or more].
  kLeast,        // [one or more].
  // text, qualifiers: none or {schema}, [arguments], clauses: null if it has none. SQL's special
  // forms arrive as calls in pg_catalog of extract('field', x), position(string, sought),
  // substring, overlay, btrim, ltrim, rtrim and timezone(zone, x); and, with no arguments, of
  // current_date, current_timestamp, localtime, localtimestamp, current_user, session_user,
  // current_schema and current_database.
  kCall,
  kNamedArgument,  // text, [value]: `text => value`, among a call's arguments.
};

struct Node {
  NodeKind kind = NodeKind::kNull;
  bool is_negated = false;
  std::uint16_t height = 1;  // Of the tree below it, subqueries included.
  std::uint32_t number = 0;
  std::uint32_t begin = 0;  // It spans [begin, end), brackets around it included.
  std::uint32_t end = 0;
  std::uint32_t position = 0;  // Where an error points: at an operator's sign, say.
  std::string text = {};
  std::vector<std::string> qualifiers = {};
  std::vector<Node> children = {};
  std::shared_ptr<const TypeName> type = {};
  std::shared_ptr<const Select> query = {};
  std::shared_ptr<const CallClauses> clauses = {};

  // As it was written, given the text that was parsed.
  [[nodiscard]] std::string_view In(std::string_view source) const {
    return source.substr(begin, end - begin);
  }
};

struct SortItem {
  Node value = {};
  bool is_descending = false;
  bool nulls_first = false;  // As written, or else as the direction implies.
};

struct FrameBound {
  enum class Kind : std::uint8_t {
    kUnboundedPreceding,
    kPreceding,
    kCurrentRow,
    kFollowing,
    kUnboundedFollowing,
  };
  Kind kind = Kind::kCurrentRow;
  std::optional<Node> offset = {};
};

struct WindowFrame {
  enum class Unit : std::uint8_t { kRange, kRows, kGroups };
  Unit unit = Unit::kRange;
  FrameBound start = {};
  FrameBound end = {};
};

struct WindowSyntax {
  std::string name = {};  // Its own, in a WINDOW clause.
  std::string base = {};  // The one that it is, as in OVER w, or builds on, as in OVER (w ...).
  std::vector<Node> partition_by = {};
  std::vector<SortItem> order_by = {};
  std::optional<WindowFrame> frame = {};
  std::uint32_t begin = 0;
};

struct CallClauses {
  bool is_star = false;  // count(*), which has no arguments.
  bool is_distinct = false;
  bool is_variadic = false;  // The last argument follows VARIADIC.
  std::vector<SortItem> order_by = {};
  std::optional<Node> filter = {};
  std::optional<WindowSyntax> over = {};
};

}  // namespace winnow::pg
