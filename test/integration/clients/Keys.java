import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import javax.persistence.Column;
import javax.persistence.Entity;
import javax.persistence.GeneratedValue;
import javax.persistence.GenerationType;
import javax.persistence.Id;
import javax.persistence.ManyToOne;
import org.hibernate.Session;
import org.hibernate.annotations.Formula;
import org.hibernate.cfg.Configuration;

/** java Keys URL.  The test puts the manual's declarations in place of KEY and TIME. */
public final class Keys {
    @Entity(name = "orders")
    public static class Order {
        // KEY
        // TIME
    }

    @Entity(name = "items")
    public static class Item {
        // KEY
        @ManyToOne
        public Order parent;
    }

    private Keys() {
    }

    public static void main(String[] arguments) throws SQLException {
        hibernate(arguments[0]);
        try (Connection connection = DriverManager.getConnection(arguments[0])) {
            jdbc(connection);
        }
    }

    private static void hibernate(String url) {
        Session session = new Configuration()
            .addAnnotatedClass(Order.class)
            .addAnnotatedClass(Item.class)
            .setProperty("hibernate.connection.driver_class", "org.postgresql.Driver")
            .setProperty("hibernate.connection.url", url)
            .setProperty("hibernate.dialect", "org.hibernate.dialect.PostgreSQLDialect")
            .setProperty("hibernate.jdbc.use_get_generated_keys", "true")
            .setProperty("javax.persistence.validation.mode", "none")
            .setProperty("hibernate.hbm2ddl.auto", "validate")
            .buildSessionFactory()
            .openSession();
        session.beginTransaction();
        System.out.println("fixtures " + ((Order) session.get(Order.class, 1L)).id);
        Order order = new Order();
        session.save(order);
        Item item = null;
        for (int n = 0; n < 100; n++) {
            item = new Item();
            item.parent = order;
            session.save(item);
        }
        session.getTransaction().commit();
        session.clear();
        System.out.println("single " + ((Item) session.get(Item.class, item.id)).parent.id.equals(order.id));
        System.out.println("bulk " + session.createQuery("select count(*) from items").uniqueResult());
        Timestamp since = new Timestamp(System.currentTimeMillis() - 3_600_000);
        System.out.println("fixture_time " + ((Order) session.get(Order.class, 1L)).createdAt);
        System.out.println("created_at " + ((Order) session.get(Order.class, order.id)).createdAt.after(since));
        System.out.println("recent "
            + session.createQuery("from orders where snowflake_timestamp(id) >= :time").setTimestamp("time", since).list().size());
        session.close();
    }

    private static void jdbc(Connection connection) throws SQLException {
        PreparedStatement insert = connection.prepareStatement("INSERT INTO orders DEFAULT VALUES", new String[] {"id"});
        insert.addBatch();
        insert.addBatch();
        insert.executeBatch();
        int large = 0;
        for (ResultSet keys = insert.getGeneratedKeys(); keys.next();) {
            large += keys.getLong(1) > 1L << 53 ? 1 : 0;
        }
        System.out.println("batch " + large);

        ResultSet typed = connection.createStatement().executeQuery("SELECT 5::snowflake_id");
        typed.next();
        System.out.println("typed_long " + typed.getLong(1));
        try {
            typed.getObject(1, Long.class);
        } catch (SQLException refusal) {
            System.out.println("typed_object refused");
        }
    }
}
