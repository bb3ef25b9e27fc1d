#pragma once

#include <optional>
#include <string>

#include "access/scram.h"
#include "access/users.h"
#include "net/door.h"

namespace winnow::postgres {

// The messages by which a user proves a password, with SCRAM-SHA-256.
class Login {
 public:
  // It appends the first of them to `out`. `users` and `peer` must outlive it.
  Login(Users& users, const Peer& peer, std::string user, std::string& out);

  // Unset if more input is needed. After an error the connection must end.
  Result<std::optional<Identity>> Continue(InputBuffer& input, std::string& out);

 private:
  Result<void> Challenge(std::string_view message, std::string& out);

  Users& users_;
  const Peer& peer_;
  const std::string user_;
  const Users::Account account_;
  ScramExchange exchange_;
};

}  // namespace winnow::postgres
