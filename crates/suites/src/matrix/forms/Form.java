// The matrix's form in Swing. form.rs describes what it reports.

import java.awt.*;
import java.awt.event.*;
import javax.swing.*;
import javax.swing.event.*;

public class Form {
    static final String[] BUTTONS = {"", "left", "middle", "right"};

    public static void main(String[] arguments) {
        SwingUtilities.invokeLater(Form::openWindow);
    }

    static void report(String line) {
        System.out.println(line);
    }

    static JButton button(String label) {
        var button = new JButton(label);
        button.addActionListener(event -> report("clicked " + label));
        return button;
    }

    static JPanel labelled(String name, JComponent field) {
        var label = new JLabel(name);
        label.setLabelFor(field);
        var row = new JPanel();
        row.add(label);
        row.add(field);
        return row;
    }

    static Box column(JComponent... children) {
        var column = Box.createVerticalBox();
        for (var child : children) column.add(child);
        return column;
    }

    static JPanel pad() {
        var pad = new JPanel();
        pad.setBackground(new Color(0, 200, 100));
        pad.setPreferredSize(new Dimension(300, 100));
        var listener = new MouseAdapter() {
            String place(MouseEvent event) {
                return " " + (double) event.getX() / pad.getWidth() + " " + (double) event.getY() / pad.getHeight();
            }

            public void mousePressed(MouseEvent event) {
                report("down " + (event.isShiftDown() ? "shift+" : "") + BUTTONS[event.getButton()] + place(event));
                if (event.getClickCount() == 2) report("double");
            }

            public void mouseReleased(MouseEvent event) {
                report("up " + BUTTONS[event.getButton()] + place(event));
            }

            public void mouseMoved(MouseEvent event) {
                report("motion" + place(event));
            }

            public void mouseWheelMoved(MouseWheelEvent event) {
                report(event.getWheelRotation() > 0 ? "wheel down" : "wheel up");
            }
        };
        pad.addMouseListener(listener);
        pad.addMouseMotionListener(listener);
        pad.addMouseWheelListener(listener);
        return pad;
    }

    static JTextField nameField() {
        var name = new JTextField(16);
        name.getDocument().addDocumentListener(new DocumentListener() {
            public void insertUpdate(DocumentEvent event) {
                report("name " + name.getText());
            }

            public void removeUpdate(DocumentEvent event) {
                insertUpdate(event);
            }

            public void changedUpdate(DocumentEvent event) {}
        });
        return name;
    }

    static JMenuBar menuBar() {
        var menu = new JMenu("Order");
        menu.add("Export").addActionListener(event -> report("menu Export"));
        var chord = menu.add("Mark");
        chord.setAccelerator(KeyStroke.getKeyStroke("control M"));
        chord.addActionListener(event -> report("key ctrl+m"));
        var bar = new JMenuBar();
        bar.add(menu);
        return bar;
    }

    static void openWindow() {
        var size = new JComboBox<>(new String[] {"Small", "Medium", "Large"});
        size.addActionListener(event -> report("size " + size.getSelectedItem()));
        var volume = new JSlider(0, 100, 0);
        volume.addChangeListener(event -> report("volume " + volume.getValue()));
        var urgent = new JCheckBox("Urgent");
        urgent.addItemListener(event -> report("urgent " + urgent.isSelected()));
        var status = new JLabel("Waiting");
        var finish = new Timer(300, event -> status.setText("Finished"));
        finish.setRepeats(false);
        var start = button("Start");
        start.addActionListener(event -> finish.start());
        var rows = column();
        for (int number = 1; number <= 20; number++) rows.add(button("Row " + number));
        var scroller = new JScrollPane(rows);
        scroller.setPreferredSize(new Dimension(300, 100));

        var window = new JFrame("Matrix form");
        window.setLayout(new FlowLayout());
        var name = nameField();
        var fields = column(labelled("Name", name), labelled("Size", size), labelled("Volume", volume));
        window.add(column(fields, urgent, button("Apply"), start));
        window.add(column(pad(), scroller, status));
        window.setJMenuBar(menuBar());
        window.setDefaultCloseOperation(JFrame.EXIT_ON_CLOSE);
        window.pack();
        name.requestFocusInWindow();
        window.setVisible(true);
    }
}
