#pragma once

#include <memory>
#include <string>

#include "cli/sql_link.h"

namespace winnow {

// A session in PostgreSQL's dialect, in this process. A folder that a server holds is refused.
Result<std::unique_ptr<SqlLink>> OpenPostgresLink(const std::string& data_dir);

}  // namespace winnow
