import java.util.stream.Collectors;
import javax.swing.*;

/** A synthetic Swing app. Its title tells which menu entry was chosen, or which code points were entered. */
public class Editor {
    public static void main(String[] arguments) {
        SwingUtilities.invokeLater(Editor::open);
    }

    private static void open() {
        JFrame frame = new JFrame("Editor");
        JMenu menu = new JMenu("File");
        menu.setMnemonic('F');
        menu.add("Print").addActionListener(event -> frame.setTitle("printed"));
        frame.setJMenuBar(new JMenuBar());
        frame.getJMenuBar().add(menu);
        JTextField field = new JTextField();
        field.addActionListener(event -> frame.setTitle(
                field.getText().codePoints().mapToObj(Integer::toHexString).collect(Collectors.joining(" "))));
        frame.add(field);
        frame.setSize(500, 400);
        frame.setVisible(true);
    }
}
