// The messages of the extended protocol that are answered at once.
#pragma once

#include <string_view>

#include "doors/postgres/replies.h"
#include "doors/postgres/wire.h"
#include "sql/postgres/session.h"

namespace winnow::postgres {

// `source` is set to the statement's text, which an error's position counts in.
Result<void> AnswerParse(FieldReader fields, pg::Session& session, Replies replies,
                         std::string_view& source);
Result<void> AnswerBind(FieldReader fields, pg::Session& session, Replies replies);
Result<void> AnswerDescribe(FieldReader fields, pg::Session& session, Replies replies);
Result<void> AnswerClose(FieldReader fields, pg::Session& session, Replies replies);

}  // namespace winnow::postgres
