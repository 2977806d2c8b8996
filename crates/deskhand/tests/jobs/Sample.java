import java.awt.Dimension;
import javax.swing.*;

/** A synthetic Swing app. Its title tells what was last chosen. */
public class Sample {
    public static void main(String[] arguments) {
        SwingUtilities.invokeLater(() -> {
            JFrame frame = new JFrame("Sample");
            JButton button = new JButton("Go");
            JTextField field = new JTextField("old", 8);
            button.addActionListener(event -> frame.setTitle("go " + field.getText()));
            JComboBox<String> fruit = new JComboBox<>(new String[] {"Apple", "Banana"});
            fruit.addActionListener(event -> frame.setTitle("fruit " + fruit.getSelectedItem()));
            JList<String> list = new JList<>(new String[] {"North", "South"});
            list.addListSelectionListener(event -> frame.setTitle("list " + list.getSelectedValue()));
            JSlider level = new JSlider();
            level.addChangeListener(event -> frame.setTitle("level " + level.getValue()));
            JTable table = new JTable(500, 1);
            for (int row = 0; row < 500; row++) {
                table.setValueAt("Row " + row, row, 0);
            }
            table.getSelectionModel().addListSelectionListener(event -> frame.setTitle("row " + table.getSelectedRow()));
            JScrollPane rows = new JScrollPane(table);
            rows.setPreferredSize(new Dimension(200, 120));
            JMenu menu = new JMenu("File");
            menu.add("Open").addActionListener(event -> frame.setTitle("opened"));
            menu.add("Save").addActionListener(event -> frame.setTitle("saved"));
            frame.setJMenuBar(new JMenuBar());
            frame.getJMenuBar().add(menu);
            JPanel pane = new JPanel();
            for (JComponent part : new JComponent[] {button, new JLabel("Name:"), field, fruit, list, level, rows}) {
                pane.add(part);
            }
            frame.add(pane);
            frame.setBounds(200, 150, 600, 300);
            frame.setVisible(true);
        });
    }
}
