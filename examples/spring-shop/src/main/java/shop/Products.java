package shop;

import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** The catalogue. Spring keeps each product under the key {@code product::ID}. */
@RestController
@CacheConfig(cacheNames = "product")
class Products {
  private final JdbcClient database;

  Products(JdbcClient database) {
    this.database = database;
  }

  @GetMapping("/products/{id}")
  @Cacheable(key = "#id")
  Product find(@PathVariable long id) {
    return database
        .sql("SELECT id, name, price FROM product WHERE id = ?")
        .param(id)
        .query(Product.class)
        .optional()
        .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
  }

  @PutMapping("/products/{id}")
  @CachePut(key = "#id")
  Product save(@PathVariable long id, @RequestParam String name, @RequestParam int price) {
    database.sql("REPLACE INTO product VALUES (?, ?, ?)").params(id, name, price).update();
    return new Product(id, name, price);
  }

  @DeleteMapping("/products/{id}")
  @CacheEvict(key = "#id")
  void remove(@PathVariable long id) {
    database.sql("DELETE FROM product WHERE id = ?").param(id).update();
  }

  @PostMapping("/sale")
  @CacheEvict(allEntries = true)
  void halvePrices() {
    database.sql("UPDATE product SET price = price / 2").update();
  }
}
