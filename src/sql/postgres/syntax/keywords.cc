#include "sql/postgres/syntax/keywords.h"

#include <algorithm>
#include <array>

namespace winnow::pg::grammar {
namespace {

constexpr auto kReservedWords =
    std::to_array<std::string_view>({"all",          "analyse",
                                     "analyze",      "and",
                                     "any",          "array",
                                     "as",           "asc",
                                     "asymmetric",   "both",
                                     "case",         "cast",
                                     "check",        "collate",
                                     "column",       "constraint",
                                     "create",       "current_catalog",
                                     "current_date", "current_role",
                                     "current_time", "current_timestamp",
                                     "current_user", "default",
                                     "deferrable",   "desc",
                                     "distinct",     "do",
                                     "else",         "end",
                                     "except",       "false",
                                     "fetch",        "for",
                                     "foreign",      "from",
                                     "grant",        "group",
                                     "having",       "in",
                                     "initially",    "intersect",
                                     "into",         "lateral",
                                     "leading",      "limit",
                                     "localtime",    "localtimestamp",
                                     "not",          "null",
                                     "offset",       "on",
                                     "only",         "or",
                                     "order",        "placing",
                                     "primary",      "references",
                                     "returning",    "select",
                                     "session_user", "some",
                                     "symmetric",    "system_user",
                                     "table",        "then",
                                     "to",           "trailing",
                                     "true",         "union",
                                     "unique",       "user",
                                     "using",        "variadic",
                                     "when",         "where",
                                     "window",       "with"});
static_assert(std::ranges::is_sorted(kReservedWords));

constexpr auto kFunctionOnlyWords = std::to_array<std::string_view>(
    {"authorization", "binary", "collation", "concurrently", "cross",   "current_schema",
     "freeze",        "full",   "ilike",     "inner",        "is",      "isnull",
     "join",          "left",   "like",      "natural",      "notnull", "outer",
     "overlaps",      "right",  "similar",   "tablesample",  "verbose"});
static_assert(std::ranges::is_sorted(kFunctionOnlyWords));

constexpr auto kColumnOnlyWords = std::to_array<std::string_view>(
    {"between",       "bigint",         "bit",           "boolean",        "char",
     "character",     "coalesce",       "dec",           "decimal",        "exists",
     "extract",       "float",          "greatest",      "grouping",       "inout",
     "int",           "integer",        "interval",      "json",           "json_array",
     "json_arrayagg", "json_exists",    "json_object",   "json_objectagg", "json_query",
     "json_scalar",   "json_serialize", "json_table",    "json_value",     "least",
     "merge_action",  "national",       "nchar",         "none",           "normalize",
     "nullif",        "numeric",        "out",           "overlay",        "position",
     "precision",     "real",           "row",           "setof",          "smallint",
     "substring",     "time",           "timestamp",     "treat",          "trim",
     "values",        "varchar",        "xmlattributes", "xmlconcat",      "xmlelement",
     "xmlexists",     "xmlforest",      "xmlnamespaces", "xmlparse",       "xmlpi",
     "xmlroot",       "xmlserialize",   "xmltable"});
static_assert(std::ranges::is_sorted(kColumnOnlyWords));

constexpr auto kWordsThatNeedAs = std::to_array<std::string_view>(
    {"array",   "as",     "char",     "character", "create",    "day",     "except", "fetch",
     "filter",  "for",    "from",     "grant",     "group",     "having",  "hour",   "intersect",
     "into",    "isnull", "limit",    "minute",    "month",     "notnull", "offset", "on",
     "order",   "over",   "overlaps", "precision", "returning", "second",  "to",     "union",
     "varying", "where",  "window",   "with",      "within",    "without", "year"});
static_assert(std::ranges::is_sorted(kWordsThatNeedAs));

}  // namespace

WordClass ClassOfWord(std::string_view word) {
  if (std::ranges::binary_search(kReservedWords, word)) return WordClass::kReserved;
  if (std::ranges::binary_search(kFunctionOnlyWords, word)) return WordClass::kFunctionOnly;
  if (std::ranges::binary_search(kColumnOnlyWords, word)) return WordClass::kColumnOnly;
  return WordClass::kFree;
}

bool LabelNeedsAs(std::string_view word) {
  return std::ranges::binary_search(kWordsThatNeedAs, word);
}

bool IsAmong(std::string_view word, std::string_view words) {
  for (std::size_t begin = 0; begin < words.size();) {
    const std::size_t end = std::min(words.find(' ', begin), words.size());
    if (words.substr(begin, end - begin) == word) return true;
    begin = end + 1;
  }
  return false;
}

}  // namespace winnow::pg::grammar
