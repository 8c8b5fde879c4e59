package shop;

import java.io.Serializable;

/** A row of the product table. The price is in cents. */
public record Product(long id, String name, int price) implements Serializable {}
