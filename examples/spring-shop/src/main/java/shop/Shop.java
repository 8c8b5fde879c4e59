package shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;

/** A shop that keeps its products in SQLite and caches them in Redis. */
@SpringBootApplication
@EnableCaching
public class Shop {
  /** Serves until it is stopped. */
  public static void main(String[] arguments) {
    SpringApplication.run(Shop.class, arguments);
  }
}
