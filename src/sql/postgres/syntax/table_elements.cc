// Columns, constraints and the elements of indexes.
#include "base/ascii.h"
#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

Node ReadExpressionInBrackets(TokenStream& in) {
  in.Expect("(");
  Node value = ReadExpression(in);
  in.Expect(")");
  return value;
}

ConstraintSyntax::Action ReadReferentialAction(TokenStream& in) {
  using Action = ConstraintSyntax::Action;
  if (in.Accept("no action")) return Action::kNoAction;
  if (in.Accept("restrict")) return Action::kRestrict;
  if (in.Accept("cascade")) return Action::kCascade;
  in.Expect("set");
  const bool is_null = in.Accept("null");
  if (!is_null) in.Expect("default");
  in.RefuseAt("(", "a referential action with a list of columns");
  return is_null ? Action::kSetNull : Action::kSetDefault;
}

void ReadReferences(TokenStream& in, ConstraintSyntax& constraint) {
  constraint.kind = ConstraintSyntax::Kind::kForeignKey;
  in.Expect("references");
  constraint.references = ReadQualifiedName(in);
  constraint.referenced_columns = ReadOptionalNames(in);
  in.RefuseAt("match full");
  in.RefuseAt("match partial");
  in.Accept("match simple");
  while (in.Accept("on")) {
    const bool is_delete = in.Accept("delete");
    if (!is_delete) in.Expect("update");
    (is_delete ? constraint.on_delete : constraint.on_update) = ReadReferentialAction(in);
  }
}

void ReadKey(TokenStream& in, ConstraintSyntax& constraint) {
  if (in.Accept("unique")) {
    constraint.kind = ConstraintSyntax::Kind::kUnique;
    constraint.nulls_are_distinct = ReadNullsDistinct(in);
  } else {
    constraint.kind = ConstraintSyntax::Kind::kPrimaryKey;
    in.Expect("primary key");
  }
  in.RefuseAt("using index", "a constraint with USING INDEX");
  if (constraint.columns.empty()) constraint.columns = in.BracketedList(ReadName);
  in.RefuseAt("include", "a constraint with INCLUDE");
  in.RefuseAt("with", "a constraint with storage parameters");
  in.RefuseAt("using index tablespace", "TABLESPACE");
}

// `constraint` has its columns already if it is written on one.
ConstraintSyntax ReadConstraint(TokenStream& in, ConstraintSyntax constraint) {
  in.RefuseAt("exclude", "an exclusion constraint");
  if (in.Accept("check")) {
    constraint.check = ReadExpressionInBrackets(in);
    in.Accept("no inherit");
  } else if (constraint.columns.empty() ? in.Accept("foreign key") : in.Sees("references")) {
    if (constraint.columns.empty()) constraint.columns = in.BracketedList(ReadName);
    ReadReferences(in, constraint);
  } else {
    ReadKey(in, constraint);
  }
  while (in.Accept("not deferrable") || in.Accept("initially immediate")) {
  }
  if (in.SeesAny("deferrable initially")) in.Refuse("a deferrable constraint");
  in.RefuseAt("not valid");
  return constraint;
}

OptionSyntax ReadSequenceOption(TokenStream& in) {
  OptionSyntax option{.begin = in.offset()};
  if (in.SeesAny("as owned sequence logged unlogged")) {
    in.Refuse(fmt::format("the sequence option {}", Upper(in.Peek().text)));
  }
  const bool is_off = in.Accept("no");
  if (!in.SeesAny("cycle minvalue maxvalue") &&
      (is_off || !in.SeesAny("start restart increment cache"))) {
    in.Reject();
  }
  option.name = in.Take().text;
  if (option.name == "cycle") {
    option.value = is_off ? "false" : "true";
  } else if (!is_off) {
    in.AcceptAny("with by");
    option.value = std::to_string(in.Integer());
  }
  return option;
}

void ReadGenerated(TokenStream& in, ColumnSyntax& column) {
  const bool is_always = in.Accept("always");
  if (!is_always) in.Expect("by default");
  in.Expect("as");
  if (is_always && in.Sees("(")) {
    column.generated = ReadExpressionInBrackets(in);
    in.RefuseAt("virtual", "a virtual generated column");
    in.Expect("stored");
    return;
  }
  in.Expect("identity");
  column.identity =
      is_always ? ColumnSyntax::Identity::kAlways : ColumnSyntax::Identity::kByDefault;
  if (!in.Accept("(")) return;
  do {
    column.identity_options.push_back(ReadSequenceOption(in));
    in.Charge(sizeof(OptionSyntax));
  } while (!in.Accept(")") && !in.error());
}

// A default, a generation expression or an identity. A column has at most one.
void ReadValueSource(TokenStream& in, ColumnSyntax& column) {
  if (column.default_value || column.generated ||
      column.identity != ColumnSyntax::Identity::kNone) {
    in.Reject(in.offset(), "42601",
              fmt::format("multiple default values specified for column \"{}\"", column.name.name));
  }
  if (in.Take().Is("default")) {
    column.default_value = ReadRestrictedExpression(in);
  } else {
    ReadGenerated(in, column);
  }
}

}  // namespace

bool ReadNullsDistinct(TokenStream& in) {
  if (in.Accept("nulls not distinct")) return false;
  in.Accept("nulls distinct");
  return true;
}

bool SeesTableConstraint(TokenStream& in) {
  return in.SeesAny("constraint check unique primary foreign") ||
         (in.Sees("exclude") && in.SeesAny("( using", 1));
}

ConstraintSyntax ReadTableConstraint(TokenStream& in) {
  ConstraintSyntax constraint{.begin = in.offset()};
  if (in.Accept("constraint")) constraint.name = in.Name();
  return ReadConstraint(in, std::move(constraint));
}

ColumnSyntax ReadColumn(TokenStream& in, std::vector<ConstraintSyntax>& constraints) {
  ColumnSyntax column{.name = ReadIdentifier(in), .type = ReadTypeName(in)};
  if (in.Accept("storage")) column.storage = in.Label();
  in.RefuseAt("compression");
  for (bool is_nullable = false;;) {
    const std::uint32_t begin = in.offset();
    std::string name = in.Accept("constraint") ? in.Name() : "";
    if (in.Accept("not null")) {
      column.is_not_null = true;
    } else if (in.Accept("null")) {
      is_nullable = true;
    } else if (in.SeesAny("deferrable initially")) {
      in.Refuse("a deferrable constraint");
    } else if (in.Accept("collate")) {
      column.collation = ReadQualifiedName(in).name;
    } else if (in.SeesAny("default generated")) {
      ReadValueSource(in, column);
    } else if (!name.empty() || in.SeesAny("check unique primary references")) {
      constraints.push_back(ReadConstraint(
          in, {.name = std::move(name), .begin = begin, .columns = {column.name.name}}));
      in.Charge(sizeof(ConstraintSyntax));
      in.CheckCount(constraints.size(), sql::kItemsMax);
    } else {
      return column;
    }
    if (is_nullable && column.is_not_null) {
      in.Reject(begin, "42601",
                fmt::format("conflicting NULL/NOT NULL declarations for column \"{}\"",
                            column.name.name));
    }
  }
}

IndexElement ReadIndexElement(TokenStream& in) {
  IndexElement element;
  if (in.Sees("(")) {
    element.value = ReadExpressionInBrackets(in);
  } else if (in.Peek().is_label() && in.SeesAny("( .", 1)) {
    element.value = ReadOperand(in);
  } else {
    Identifier column = ReadIdentifier(in);
    element.value = EndNode(in, StartNode(NodeKind::kColumn, column.begin, std::move(column.name)));
  }
  if (in.Accept("collate")) element.collation = ReadQualifiedName(in).name;
  if (in.Peek().is_name() && !in.Sees("nulls")) {
    element.operator_class = ReadQualifiedName(in);
    in.RefuseAt("(", "an operator class with parameters");
  }
  ReadDirection(in, element.is_descending, element.nulls_first);
  return element;
}

}  // namespace winnow::pg::grammar
