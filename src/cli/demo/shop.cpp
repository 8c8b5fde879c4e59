#include "cli/demo/shop.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include <fmt/format.h>

namespace levee::cli {
namespace {

// Not in WAL mode, where no lock would keep readers out for an outage.
constexpr std::string_view contents = R"(
  begin;
  create table products (id integer primary key, name text, price real, stock integer,
                         on_sale boolean, tags json);
  create table users (id integer primary key, name text, tier text);
  create table orders (id integer primary key, user_id integer, product_id integer,
                       quantity integer);
  create index orders_by_user on orders (user_id);

  create temp table numbers as
    with recursive counter(n) as (select 1 union all select n + 1 from counter where n < {products})
    select n from counter;
  create temp table words (n integer primary key, material text, thing text, person text);
  insert into words values
    (0, 'Oak', 'stool', 'Ada'), (1, 'Copper', 'kettle', 'Bruno'), (2, 'Linen', 'lamp', 'Chen'),
    (3, 'Glass', 'bowl', 'Dara'), (4, 'Steel', 'shelf', 'Emil'), (5, 'Clay', 'vase', 'Farah'),
    (6, 'Bamboo', 'tray', 'Goran');

  insert into products
    select i.n, a.material || ' ' || b.thing, (499 + i.n * 3700 % 9100) / 100.0, 500 + i.n % 97,
           i.n % 5 = 0, json_array(lower(a.material), b.thing)
    from numbers i join words a on a.n = i.n % 7 join words b on b.n = (i.n / 7 + 1) % 7;
  insert into users
    select i.n, w.person || ' ' || char(65 + i.n % 26) || '.', iif(i.n % 10 = 1, 'gold', 'basic')
    from numbers i join words w on w.n = i.n % 7 where i.n <= {users};
  insert into orders
    select n, 1 + n % {users}, 1 + n * 7919 % {products}, 1 + n % 3
    from numbers where n <= 3 * {users};
  commit;
)";

constexpr std::string_view settings = R"([source.shop]
url = "sqlite:shop.db"
timeout = "100ms"

[cache.product]
key = "product:{id}"
source = "shop"
table = "products"
bloom = true
audit_every = "30s"

[cache.user]
key = "user:{id}"
source = "shop"
table = "users"
ttl = "10s"
stale_if_error = "5m"
soft_timeout = "10ms"

[cache.orders_of_user]
key = "orders:{user_id:int}"
source = "shop"
query = """select o.id, p.name, o.quantity from orders o join products p on p.id = o.product_id
           where o.user_id = :user_id order by o.id"""
rows = "many"
fallback = "[]"

[[hot]]
prefix = "product:"
threshold = 1000
hold = "10s"
)";

}  // namespace

Shop::Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "levee-demo-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  }
  path = name;
}

Shop::Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

Shop::Shop() {
  sqlite3* opened = nullptr;
  sqlite3_open(database().c_str(), &opened);  // a failure shows in the first statement
  writer_.reset(opened);
  sqlite3_busy_timeout(opened, 1000);
  execute(fmt::format(contents, fmt::arg("products", products), fmt::arg("users", users)));
  if (!(std::ofstream(configuration()) << settings << std::flush)) {
    throw std::runtime_error("cannot write " + configuration().string());
  }
}

void Shop::sell() { execute("update products set stock = max(stock - 1, 0) where id = 1"); }

void Shop::set_down(bool is_down) {
  if (is_down == (sqlite3_get_autocommit(writer_.get()) != 0))
    execute(is_down ? "begin exclusive" : "rollback");
}

void Shop::execute(const std::string& sql) {
  if (sqlite3_exec(writer_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", database().string(), sqlite3_errmsg(writer_.get())));
  }
}

}  // namespace levee::cli
