// A statement as it was written. Nothing here knows a table, a type or a function.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/memory_budget.h"
#include "expr/value.h"
#include "store/transaction.h"

namespace winnow::sql {

struct Node {
  enum class Kind : std::uint8_t {
    kLiteral,    // `value`. A list of numbers that are not all integers is a vector.
    kIntegers,   // (3, 1, 2) or (): the bytes of `value` are int64s, in the order written.
    kRow,        // Any other list in parentheses, of two or more.
    kParameter,  // `value` is its number, from 0.
    kDefault,
    kStar,
    kName,      // Of a column, an alias or a table.
    kVariable,  // @@name, or with an argument @@global.name.
    kMember,    // argument.name
    kIndex,     // argument[argument]
    kCall,      // name(arguments), in lower case. COUNT(DISTINCT x) is "count distinct".
    kOperator,  // The name is a symbol or a word in lower case. One or two arguments.
    kAnd,
    kOr,
    kNot,
    kIsNull,
    kIn,       // The first argument is sought among the others.
    kBetween,  // The value, the least and the most.
    kCase,     // Conditions and values by turns, and then the value of ELSE.
    kCaseOf,   // Likewise, after a first argument that each "condition" is compared with.
    kNamed,    // argument AS name, where the argument is MATCH() or knn().
    kOptions,  // {name=argument, ...}: each argument is a kName with one argument.
  };

  Kind kind = Kind::kLiteral;
  bool parenthesized = false;
  bool negated = false;  // IS NOT NULL, NOT IN, NOT BETWEEN, NOT LIKE.
  std::uint16_t height = 1;
  std::uint32_t begin = 0;  // In Statement::text.
  std::uint32_t end = 0;
  Value value;
  std::vector<Node> arguments;

  [[nodiscard]] std::string_view name() const { return value.bytes(); }
  [[nodiscard]] bool IsCall(std::string_view function) const {
    return kind == Kind::kCall && name() == function;
  }
};

// name = value. The name is in lower case.
struct Setting {
  std::string name;
  Node value;
};

// name = 'value', in a definition. The name is in lower case.
struct Property {
  std::string name;
  std::string value;
};

struct SelectItem {
  Node value;
  std::string alias;
};

struct OrderItem {
  Node value;
  bool descending = false;
  std::optional<bool> nulls_first;
};

// ORDER BY and LIMIT.
struct Page {
  std::vector<OrderItem> order;
  std::optional<Node> limit;
  std::optional<Node> offset;
};

// The rows that a SELECT, UPDATE or DELETE is about.
struct Selection {
  std::string table;  // Empty if there is no FROM.
  std::string alias;
  std::optional<Node> where;
  Page page;
  std::vector<Setting> options;
};

struct GroupBy {
  std::vector<Node> keys;
  std::optional<Node> rows_per_group;
  std::vector<OrderItem> within;
};

// A further result: how many of the statement's rows have each value.
struct Facet {
  std::vector<SelectItem> items;
  std::vector<Node> keys;  // Empty: the items.
  std::optional<Node> distinct;
  Page page;
};

struct Select {
  std::vector<SelectItem> items;
  Selection from;
  GroupBy groups;
  std::optional<Node> having;
  std::vector<Facet> facets;
  bool distinct = false;
  bool has_default_limit = true;
  bool explain = false;
  bool is_of_catalog = false;  // The table is one of information_schema.
};

struct Insert {
  std::string table;
  IfKeyExists if_exists = IfKeyExists::kFail;
  std::vector<std::string> columns;  // Empty: all of them.
  std::size_t width = 0;
  std::vector<Node> values;  // Row after row, `width` in each.
};

struct Update {
  Selection rows;
  std::vector<Setting> assignments;
  bool is_replace = false;  // REPLACE INTO t SET, which must name one row by its key.
};

struct Delete {
  Selection rows;
};

struct ColumnDeclaration {
  std::string name;
  std::string type;                   // In lower case.
  std::optional<std::uint64_t> size;  // As in bit(3).
  std::vector<std::string> flags;     // "indexed", "not null", ...
  std::vector<Property> properties;
};

struct CreateTable {
  std::string table;
  bool if_not_exists = false;
  std::string like;
  std::vector<ColumnDeclaration> columns;
  std::vector<Property> properties;
};

struct Alteration {
  enum class Kind : std::uint8_t { kAdd, kDrop, kModify, kRenameColumn, kRenameTable, kProperties };

  Kind kind = Kind::kAdd;
  ColumnDeclaration column;  // Only its name, unless it is added or modified.
  std::string new_name;
  std::vector<Property> properties;
};

struct AlterTable {
  std::string table;
  std::vector<Alteration> alterations;
};

struct DropTable {
  std::vector<std::string> tables;
  bool if_exists = false;
};

struct TruncateTable {
  std::string table;
};

using Definition = std::variant<CreateTable, AlterTable, DropTable, TruncateTable>;

struct Begin {
  std::optional<bool> read_only;
  bool takes_snapshot = false;
};

struct EndTransaction {
  bool commit = false;
};

struct Savepoint {
  enum class Action : std::uint8_t { kSet, kRollBackTo, kRelease };

  Action action = Action::kSet;
  std::string name;  // In lower case.
};

// SET NAMES and SET TRANSACTION are spelled as the variables that they set.
struct Set {
  std::vector<Setting> settings;
  bool next_transaction_only = false;
};

struct Use {
  std::string database;
};

struct Show {
  enum class Subject : std::uint8_t {
    kTables,
    kDescription,
    kColumns,
    kCreateTable,
    kStatus,
    kTableStatus,
    kMeta,
    kVariables,
    kDatabases,
    kWarnings,
    kVersion,
    kProcesses,
    kTriggers,
  };

  Subject subject = Subject::kTables;
  std::string table;
  bool full = false;
  bool global = false;
  std::optional<Node> like;
  std::optional<Node> where;
};

struct CallKeywords {
  std::vector<SelectItem> arguments;
};

struct Kill {
  Node session;
  bool query_only = false;
};

struct Flush {
  std::string table;
};

struct Optimize {
  std::string table;
  std::vector<Setting> options;
};

struct Backup {
  std::string folder;
};

struct LockTables {};

struct Nothing {};

using Body = std::variant<Nothing, Select, Insert, Update, Delete, Definition, Begin,
                          EndTransaction, Savepoint, Set, Use, Show, CallKeywords, Kill, Flush,
                          Optimize, Backup, LockTables>;

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

}  // namespace winnow::sql

namespace winnow {

struct Statement {
  sql::Body body;
  std::size_t parameters = 0;
  std::string text;  // Of an INSERT, which may be very long, only the start.
  std::optional<Reservation> memory;

  // Empty if it was not kept.
  [[nodiscard]] std::string_view TextOf(const sql::Node& node) const {
    if (node.end > text.size()) return {};
    return std::string_view(text).substr(node.begin, node.end - node.begin);
  }
};

}  // namespace winnow
