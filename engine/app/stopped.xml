<!-- What the player of a packed game sees after an error. -->
<game title="The game has stopped" size="760 440" background="#1a1d2b">
  <var name="message" value="" type="text"/>
  <var name="footer" value="" type="text"/>
  <control name="close" keys="escape enter"/>
  <scene name="main">
    <entity x="40" y="50"><text value="Sorry, the game has stopped" size="28" weight="bold" align="left"/></entity>
    <entity x="40" y="220"><text value="{game.message}" size="17" align="left" wrap="680" fill="#ffc9b8"/></entity>
    <entity x="40" y="392"><text value="{game.footer}&#10;Esc closes this window." size="15" align="left" wrap="680" fill="#9aa6d8"/></entity>
    <on event="press" control="close"><quit/></on>
  </scene>
</game>
